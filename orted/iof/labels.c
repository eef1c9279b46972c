#include "orted/iof/labels.h"

#include <time.h>

#include "opal/util/text.h"
#include "orted/iof/flow.h"
#include "orted/job/pattern.h"

#define LABEL_SIZE 1024
#define SHORT_LABEL 64
#define OWN_TAG "[%j,%r]<%s>:"

void labels_init(struct labels *labels, const struct job *job, bool is_terminal)
{
    const struct job_spec *spec = &job->plan.spec;
    const char *of_dialect = spec->dialect == DIALECT_HYDRA     ? "[%r] "
                             : spec->dialect == DIALECT_PRTERUN ? OWN_TAG " "
                                                                : OWN_TAG;
    *labels = (struct labels){
        .tags = spec->tag_output,
        .stamps = spec->timestamp_output,
        .pattern = spec->tag_pattern ? spec->tag_pattern : of_dialect,
        .job = job,
        .may_break_lines = spec->tag_output || spec->timestamp_output || is_terminal,
    };
}

size_t labels_expand(char *out, size_t size, const char *pattern, const struct job *job,
                     const struct msg_output *piece)
{
    struct pattern_facts facts = {.job = job && job->plan.spec.number ? job->plan.spec.number
                                                                      : piece->job,
                                  .rank = piece->rank,
                                  .host = "",
                                  .stream = piece->stream == STREAM_STDOUT ? "stdout" : "stderr"};
    if (job && piece->rank < job->size) {
        facts.node = job->node_of[piece->rank];
        facts.host = job_node_name(job, facts.node);
    }
    return pattern_expand(out, size, pattern, &facts);
}

static size_t make_label(const struct labels *labels, const struct msg_output *piece,
                         char label[LABEL_SIZE])
{
    size_t length = 0;
    if (labels->stamps) {
        struct timespec now;
        struct tm local;
        clock_gettime(CLOCK_REALTIME, &now);
        length = strftime(label, LABEL_SIZE, "%FT%T", localtime_r(&now.tv_sec, &local));
        length +=
            (size_t)snprintf(label + length, LABEL_SIZE - length, ".%03ld ", now.tv_nsec / 1000000);
    }
    if (labels->tags)
        length += labels_expand(label + length, LABEL_SIZE - length,
                                labels->pattern ? labels->pattern : OWN_TAG, labels->job, piece);
    return length;
}

static void add_labelled(const struct labels *labels, struct bytebuf *out,
                         const struct msg_output *piece)
{
    char label[LABEL_SIZE] = "";
    size_t label_length = make_label(labels, piece, label);
    size_t skip = labels->is_mid_line ? 0 : label_length;
    const uint8_t *end = piece->data.data + piece->data.size;
    for (const uint8_t *line = piece->data.data; line < end; skip = label_length) {
        const uint8_t *newline = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((newline ? newline + 1 : end) - line);
        uint8_t *next = bytebuf_reserve(out, LABEL_SIZE + length);
        memcpy(next, label, SHORT_LABEL); /* a fixed size needs no call */
        if (skip > SHORT_LABEL)
            memcpy(next, label, skip);
        memcpy(next + skip, line, length);
        out->size += skip + length;
        line += length;
    }
}

static void break_line(struct labels *labels, struct bytebuf *out)
{
    if (labels->is_mid_line)
        bytebuf_add(out, "\n", 1);
    labels->is_mid_line = false;
}

void labels_add_output(struct labels *labels, struct bytebuf *out, const struct msg_output *piece)
{
    const struct dss_bytes *data = &piece->data;
    if (data->size == 0)
        return;
    if (labels->may_break_lines && (piece->rank != labels->rank || piece->stream != labels->stream))
        break_line(labels, out);
    if (labels->tags || labels->stamps)
        add_labelled(labels, out, piece);
    else
        bytebuf_add(out, data->data, data->size);
    labels->is_mid_line = data->data[data->size - 1] != '\n';
    labels->rank = piece->rank;
    labels->stream = piece->stream;
}

void labels_add_notice(struct labels *labels, struct bytebuf *out, const char *text)
{
    char safe[2 * sizeof(struct error)];
    text_printable(safe, sizeof safe, text);
    break_line(labels, out);
    bytebuf_add(out, "prun: ", strlen("prun: "));
    bytebuf_add(out, safe, strlen(safe));
    bytebuf_add(out, "\n", 1);
}
