/* Lays out the ranks' output in one file: tags and time stamps, and where lines are broken. */
#ifndef ORTED_IOF_LABELS_H
#define ORTED_IOF_LABELS_H

#include "opal/util/bytebuf.h"
#include "orted/proto/message.h"

struct labels {
    bool tags, stamps;
    bool may_break_lines; /* a newline may be added where another rank interrupts a line */

    bool is_mid_line;
    uint32_t rank; /* whose line that is */
    uint8_t stream;
};

void labels_add_output(struct labels *labels, struct bytebuf *out, const struct msg_output *piece);

/* Adds a message of the runtime, on a line of its own. */
void labels_add_notice(struct labels *labels, struct bytebuf *out, const char *text);

#endif
