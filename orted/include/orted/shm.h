/* liborted-shm: shared memory for the ranks of one job on one node. See orted-shm(3).
 *
 * Calls return 0, or a count, on success, and a negative errno value on failure. */
#ifndef ORTED_SHM_H
#define ORTED_SHM_H

#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct orted_shm orted_shm_t;
typedef struct orted_channel orted_channel_t;

/* Connects to this node's daemon, as the calling rank. Any thread may use the connection. */
int orted_shm_open(orted_shm_t **shm);
/* Detaches its segments. Its channels last until they are closed. */
void orted_shm_close(orted_shm_t *shm);

#define ORTED_SEGMENT_NAME_MAX 255

/* The job's ranks on this node that give the same name get the same zero-filled memory. */
int orted_segment_attach(orted_shm_t *shm, const char *name, size_t size, void **address);
int orted_segment_detach(orted_shm_t *shm, void *address);

#define ORTED_SEGMENT_HUGE 1U /* on the system's reserved huge pages */
#define ORTED_ANY_NUMA_NODE (-1)

/* The same, and it asks for a place. That must be the segment's, if it exists already. */
int orted_segment_attach_placed(orted_shm_t *shm, const char *name, size_t size, int numa_node,
                                unsigned flags, void **address);

/* An ordered byte stream in both directions, to another rank of the job on this node. It does not
 * wait for the peer to open its end. */
int orted_channel_open(orted_shm_t *shm, int peer_rank, orted_channel_t **channel);
void orted_channel_close(orted_channel_t *channel);

/* These never block: they move what fits and return the count, which may be 0. They give -EPIPE
 * once the peer has gone and, for reading, all that it wrote has been read. */
ssize_t orted_channel_write(orted_channel_t *channel, const void *data, size_t size);
ssize_t orted_channel_writev(orted_channel_t *channel, const struct iovec *iov, int count);
ssize_t orted_channel_read(orted_channel_t *channel, void *data, size_t size);
ssize_t orted_channel_readv(orted_channel_t *channel, const struct iovec *iov, int count);

/* Writing with no copy. Reserve finds up to `size` bytes in one piece and returns their count, as a
 * write would. Commit sends the first `size` of them, and gives up the rest. */
ssize_t orted_channel_reserve(orted_channel_t *channel, size_t size, void **data);
int orted_channel_commit(orted_channel_t *channel, size_t size);

/* Reading with no copy. Peek shows the next bytes that lie in one piece and returns their count, as
 * a read would. Consume drops the first `size` of them. */
ssize_t orted_channel_peek(orted_channel_t *channel, const void **data);
int orted_channel_consume(orted_channel_t *channel, size_t size);

#define ORTED_CHANNEL_READABLE 1U
#define ORTED_CHANNEL_WRITABLE 2U

struct orted_channel_poll {
    orted_channel_t *channel; /* NULL is never ready */
    unsigned events;          /* what to wait for */
    unsigned ready;           /* those of them for which a call would not give 0 */
};

/* Returns how many are ready, or 0 after `timeout_ms`. A negative timeout never ends. */
int orted_channel_wait(struct orted_channel_poll *polls, int count, int timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
