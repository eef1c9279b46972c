#include "orted/shm/pairs.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/shmem/segment.h"

enum end { END_UNCLAIMED, END_OPEN, END_CLOSED };

struct link_pair {
    struct segment *segment;
    uint32_t ranks[2]; /* ascending */
    enum end ends[2];
    struct link_pair *prev, *next;
};

static size_t size_of_bells(const struct pairs *pairs)
{
    return pairs->stock->job->local_count * sizeof(struct bell);
}

size_t pairs_make_bells(struct pairs *pairs)
{
    size_t size = size_of_bells(pairs);
    void *bells = NULL;
    if (pairs->bells)
        return size;
    int fd = pairs->stock->shmem->create(size, false);
    int result = fd < 0 ? -errno : segment_map(fd, size, -1, false, &bells);
    if (result) {
        close(fd);
        errno = -result;
        return 0;
    }
    pairs->bells_fd = fd;
    pairs->bells = bells;
    pairs->by_lower = xcalloc(pairs->stock->job->local_count, sizeof(struct link_pair *));
    return size;
}

static void destroy(struct pairs *pairs, struct link_pair *pair)
{
    DL_DELETE(pairs->by_lower[pair->ranks[0]], pair);
    stock_remove(pairs->stock, pair->segment);
    free(pair);
}

void pairs_clear(struct pairs *pairs)
{
    idset_clear(&pairs->ended);
    if (!pairs->bells)
        return;
    for (uint32_t rank = 0; rank < pairs->stock->job->local_count; rank++) {
        for (struct link_pair *each = pairs->by_lower[rank], *next; each; each = next) {
            next = each->next;
            destroy(pairs, each);
        }
    }
    free(pairs->by_lower);
    munmap(pairs->bells, size_of_bells(pairs));
    close(pairs->bells_fd);
}

static void close_end(struct pairs *pairs, struct link_pair *pair, unsigned side)
{
    pair->segment->users -= pair->ends[side] == END_OPEN;
    pair->ends[side] = END_CLOSED;
    if (pair->ends[!side] == END_CLOSED)
        destroy(pairs, pair);
    else if (pwrite(pair->segment->fd, "\1", 1,
                    (off_t)(offsetof(struct pair_head, has_gone) + side)) == 1)
        bell_ring(&pairs->bells[pair->ranks[!side]]);
}

static struct link_pair *create(struct pairs *pairs, uint32_t lower, uint32_t higher)
{
    const uint32_t *ranks = pairs->stock->job->local;
    char *name = xasprintf("%u-%u", ranks[lower], ranks[higher]);
    struct segment *segment = stock_add(pairs->stock, SEGMENT_PAIR, name, PAIR_SIZE, false);
    free(name);
    if (!segment)
        return NULL;
    struct link_pair *pair = xmalloc(sizeof *pair);
    *pair = (struct link_pair){.segment = segment, .ranks = {lower, higher}};
    DL_APPEND(pairs->by_lower[lower], pair);
    return pair;
}

struct segment *pairs_open(struct pairs *pairs, uint32_t own, uint32_t peer)
{
    unsigned side = own > peer;
    struct link_pair *pair = pairs->by_lower[MIN(own, peer)];
    while (pair && (pair->ranks[1] != MAX(own, peer) || pair->ends[side] != END_UNCLAIMED))
        pair = pair->next;
    if (!pair)
        pair = create(pairs, MIN(own, peer), MAX(own, peer));
    if (!pair)
        return NULL;
    struct segment *segment = pair->segment;
    pair->ends[side] = END_OPEN;
    segment->users++;
    if (pair->ends[!side] == END_UNCLAIMED && idset_has(&pairs->ended, peer))
        close_end(pairs, pair, !side);
    return segment;
}

void pairs_close(struct pairs *pairs, const struct segment *segment, uint32_t own, uint32_t peer)
{
    struct link_pair *pair;
    DL_SEARCH_SCALAR(pairs->by_lower[MIN(own, peer)], pair, segment, segment);
    if (pair)
        close_end(pairs, pair, own > peer);
}

void pairs_on_rank_exit(struct pairs *pairs, uint32_t rank)
{
    idset_add(&pairs->ended, rank);
    for (uint32_t lower = 0; pairs->bells && lower <= rank; lower++) {
        for (struct link_pair *each = pairs->by_lower[lower], *next; each; each = next) {
            unsigned side = each->ranks[1] == rank;
            next = each->next;
            if (each->ranks[side] == rank && each->ends[side] == END_UNCLAIMED)
                close_end(pairs, each, side);
        }
    }
}
