/* One rank's end of a channel. One thread may write while another reads. */
#ifndef ORTED_CLIENT_CHANNEL_H
#define ORTED_CLIENT_CHANNEL_H

#include "orted/client/connection.h"

struct orted_channel {
    orted_shm_t *shm;
    struct pair pair;
    struct pair_side *own, *peer;
    const _Atomic uint8_t *peer_has_gone;

    _Alignas(RING_APART) struct ring_writer writer;
    struct tripwire on_written;

    _Alignas(RING_APART) struct ring_reader reader;
    struct tripwire on_read;
};

/* Those of `events` for which a call would not give 0. */
unsigned channel_ready(orted_channel_t *channel, unsigned events);

#endif
