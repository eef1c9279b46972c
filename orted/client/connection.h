/* A process's connection to its daemon's broker. Results are 0 or a negative errno value. */
#ifndef ORTED_CLIENT_CONNECTION_H
#define ORTED_CLIENT_CONNECTION_H

#include <stdbool.h>

#include "opal/shmem/pair.h"
#include "orted/shm.h"

struct pair {
    struct pair_memory *memory;        /* all of it is allocated */
    unsigned side;                     /* 0 or 1; the peer has the other */
    struct bell *own_bell, *peer_bell; /* a rank has one bell for all its channels */
    bool is_crowded;                   /* the node has more ranks than CPUs */
};

/* The connection lasts until its last pair is closed. */
int connection_open_pair(orted_shm_t *shm, int peer_rank, struct pair *pair);
/* The peer has been told when it returns. */
void connection_close_pair(orted_shm_t *shm, const struct pair *pair);

#endif
