#include "orted/shm/stock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "opal/proc/memory.h"
#include "opal/util/files.h"
#include "orted/proto/inspect.h"

#define BLOCK_SIZE 512
#define FRESH_SECONDS 0.1

uint64_t stock_quota(const struct stock *stock)
{
    static uint64_t usual;
    if (!usual)
        usual = (uint64_t)sysconf(_SC_PHYS_PAGES) / 2 * (uint64_t)getpagesize();
    return stock->job->plan.spec.shm_quota ? stock->job->plan.spec.shm_quota : usual;
}

/* What has been granted, and is still to be allocated by its user. */
static uint64_t count_promised(const struct stock *stock)
{
    uint64_t promised = 0;
    struct stat status;
    for (const struct segment *each = stock->all; each; each = each->next)
        if (each->real_size >= 1 << 20 && !each->is_huge && fstat(each->fd, &status) == 0)
            promised +=
                each->real_size - MIN(each->real_size, (uint64_t)status.st_blocks * BLOCK_SIZE);
    return promised;
}

/* The kernel would not refuse, but kill. Asking it takes longer than a small segment does, so a
 * recent answer serves while half of it is left. */
static bool has_room(const struct stock *stock, uint64_t size)
{
    static uint64_t spare;
    static double asked;
    if (size > spare || loop_now() > asked + FRESH_SECONDS) {
        uint64_t room = memory_room();
        room -= MIN(room, count_promised(stock) + room / 32); /* the rest is for page tables */
        if (size > room)
            return false;
        asked = loop_now();
        spare = size + (room - size) / 2;
    }
    spare -= size;
    return true;
}

static int create(const struct stock *stock, struct segment *segment)
{
    struct stat status;
    uint64_t left = stock_quota(stock) - stock->used;
    if (segment->real_size > left || (!segment->is_huge && !has_room(stock, segment->real_size))) {
        errno = segment->real_size > left ? EDQUOT : ENOMEM;
        return -1;
    }
    if (segment->kind == SEGMENT_FILE)
        return memfd_create("orted-file", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int fd = stock->shmem->create(segment->real_size, segment->is_huge);
    if (fd >= 0 && segment->is_huge && fstat(fd, &status) == 0)
        segment->real_size = (uint64_t)status.st_size;
    if (segment->real_size > left) {
        fd_close(&fd);
        errno = EDQUOT;
    }
    return fd;
}

struct segment *stock_add(struct stock *stock, enum segment_kind kind, const char *name,
                          uint64_t size, bool is_huge)
{
    struct segment made = {.kind = kind,
                           .size = size,
                           .real_size = roundup(MIN(size, INT64_MAX), (uint64_t)getpagesize()),
                           .numa_node = -1,
                           .is_huge = is_huge};
    made.fd = create(stock, &made);
    if (made.fd < 0)
        return NULL;
    struct segment *segment = xmemdup(&made, sizeof made);
    segment->name = xstrdup(name);
    stock->used += segment->real_size;
    DL_APPEND(stock->all, segment);
    if (kind == SEGMENT_NAMED)
        HASH_ADD_KEYPTR(hh, stock->named, segment->name, strlen(name), segment);
    return segment;
}

void stock_remove(struct stock *stock, struct segment *segment)
{
    if (segment->kind == SEGMENT_NAMED && stock->named)
        HASH_DEL(stock->named, segment);
    DL_DELETE(stock->all, segment);
    stock->used -= segment->real_size;
    close(segment->fd);
    free(segment->name);
    free(segment);
}

void stock_clear(struct stock *stock)
{
    for (struct segment *each = stock->all, *next; each; each = next) {
        next = each->next;
        stock_remove(stock, each);
    }
}

struct segment *stock_find(const struct stock *stock, const char *name)
{
    struct segment *segment;
    HASH_FIND_STR(stock->named, name, segment);
    return segment;
}

void stock_list(const struct stock *stock, struct bytebuf *listings)
{
    static const char *const kinds[] = {
        [SEGMENT_NAMED] = "segment", [SEGMENT_PAIR] = "channel", [SEGMENT_FILE] = "file"};
    for (const struct segment *each = stock->all; each; each = each->next) {
        struct segment_listing listing = {
            stock->job->plan.id, each->users, xstrdup(kinds[each->kind]),
            xstrdup(each->name), each->size,  each->numa_node,
            each->is_huge};
        bytebuf_add(listings, &listing, sizeof listing);
    }
}
