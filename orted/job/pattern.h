/* Tags and file names that differ by rank, in Hydra's notation: %r is the rank, %h its host, %p
 * that host's number, %g always 0, and %% a '%'. Beyond Hydra, %j is the job and %s the stream. */
#ifndef ORTED_JOB_PATTERN_H
#define ORTED_JOB_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pattern_facts {
    uint32_t job, rank, node;
    const char *host;
    const char *stream;
};

bool pattern_is_valid(const char *pattern);

/* Whether it holds a '%' with one of these letters. */
bool pattern_uses(const char *pattern, const char *letters);

/* Writes what fits, with a final zero, and returns its length. */
size_t pattern_expand(char *out, size_t size, const char *pattern,
                      const struct pattern_facts *facts);

/* The pattern that gives `text` itself. The caller frees it. */
char *pattern_escape(const char *text);

#endif
