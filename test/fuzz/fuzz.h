/* One program holds every fuzz target, and FUZZ_TARGET chooses. contrib/fuzz builds and runs it.
 * It works in an empty folder, where it first writes the target's seeds to `corpus`. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/alloc.h"

#define INPUT_FILE "input"

struct input {
    const uint8_t *data;
    size_t size;
    char *text; /* a copy with a final zero, which may be changed */
};

struct target {
    const char *name;
    void (*run)(const struct input *input);
    void (*add_seeds)(void); /* those that are not text, or NULL */
    const char *seeds[6];
};

/* Each ends with an empty one. */
extern const struct target wire_targets[], command_targets[], host_targets[], placement_targets[],
    kernel_targets[];

void add_seed(const void *data, size_t size);

/* Returns `path`. */
const char *write_input(const char *path, const struct input *input);

/* Such an input could make a parser read a file outside the working folder. */
static inline bool may_name_path(const struct input *input)
{
    return memchr(input->data, '/', input->size) != NULL;
}

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "it is not true that %s\n", #condition), abort()))

#endif
