/* Lays out the ranks' output in one file: tags and time stamps, and where lines are broken. */
#ifndef ORTED_IOF_LABELS_H
#define ORTED_IOF_LABELS_H

#include "opal/util/bytebuf.h"
#include "orted/job/job.h"
#include "orted/proto/message.h"

struct labels {
    bool tags, stamps;
    const char *pattern;   /* of a tag; NULL: prun's own */
    const struct job *job; /* may be NULL, if the pattern names no host */
    bool may_break_lines;  /* a newline may be added where another rank interrupts a line */

    bool is_mid_line;
    uint32_t rank; /* whose line that is */
    uint8_t stream;
};

/* As the job asks, in the format of its dialect. Borrows the job. */
void labels_init(struct labels *labels, const struct job *job, bool is_terminal);

/* Like pattern_expand, for the rank and stream of `piece`. */
size_t labels_expand(char *out, size_t size, const char *pattern, const struct job *job,
                     const struct msg_output *piece);

void labels_add_output(struct labels *labels, struct bytebuf *out, const struct msg_output *piece);

/* Adds a message of the runtime, on a line of its own. */
void labels_add_notice(struct labels *labels, struct bytebuf *out, const char *text);

#endif
