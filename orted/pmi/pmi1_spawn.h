/* PMI-1's request to spawn: one block of lines for each program, and one reply after the last. */
#ifndef ORTED_PMI_PMI1_SPAWN_H
#define ORTED_PMI_PMI1_SPAWN_H

#include "orted/proto/message.h"

/* All zero awaits the first line. */
struct pmi1_spawn {
    struct msg_spawn request;
    struct strv block; /* its lines so far, which are "name=value" */
    bool is_in_block, is_invalid;
};

/* Whether the line belongs to such a request. */
bool pmi1_spawn_wants(const struct pmi1_spawn *spawn, const char *line);

/* Returns whether the request is whole. */
bool pmi1_spawn_add_line(struct pmi1_spawn *spawn, const char *line);
void pmi1_spawn_clear(struct pmi1_spawn *spawn);

#endif
