/* attach new|existing|lone: the time to attach a segment, beside shm_open, ftruncate and mmap.
 * A lone segment is new, and asked for after a pause in which the daemon falls asleep.
 * Neither method touches the memory, and letting go of it is not timed. */
#include <fcntl.h>
#include <orted/shm.h>
#include <sys/mman.h>
#include <unistd.h>

#include "slices.h"

#define SIZE 4096
#define SEGMENTS 200
#define PAUSE_SECONDS 200e-6

struct method {
    void *(*attach)(orted_shm_t *shm, const char *name);
    void (*release)(orted_shm_t *shm, const char *name, void *address);
};

static orted_shm_t *holder, *comer; /* as two ranks would have */
static bool is_existing, is_lone;
static char names[SEGMENTS][32];

static void *attach_brokered(orted_shm_t *shm, const char *name)
{
    void *address;
    must(orted_segment_attach(shm, name, SIZE, &address), "orted_segment_attach");
    return address;
}

static void release_brokered(orted_shm_t *shm, const char *name, void *address)
{
    must(orted_segment_detach(shm, address), "orted_segment_detach");
}

static void *attach_bare(orted_shm_t *shm, const char *name)
{
    int fd = shm_open(name, O_RDWR | O_CREAT, 0600);
    must(fd < 0 || ftruncate(fd, SIZE) < 0 ? -errno : 0, "shm_open");
    void *address = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(address == MAP_FAILED ? -errno : 0, "mmap");
    close(fd);
    return address;
}

static void release_bare(orted_shm_t *shm, const char *name, void *address)
{
    munmap(address, SIZE);
    shm_unlink(name);
}

static double time_slice(const struct method *method)
{
    char *first[SEGMENTS] = {0}, *timed[SEGMENTS];
    for (int i = 0; is_existing && i < SEGMENTS; i++) {
        first[i] = method->attach(holder, names[i]);
        *first[i] = 1;
    }
    double seconds = 0;
    for (int i = 0; i < SEGMENTS; i++) {
        for (double end = seconds_now() + PAUSE_SECONDS; is_lone && seconds_now() < end;)
            continue;
        double start = seconds_now();
        timed[i] = method->attach(comer, names[i]);
        seconds += seconds_now() - start;
    }
    for (int i = 0; i < SEGMENTS; i++) {
        must(*timed[i] == is_existing ? 0 : -EBADMSG, "the contents");
        method->release(comer, names[i], timed[i]);
        if (first[i])
            method->release(holder, names[i], first[i]);
    }
    return seconds / SEGMENTS;
}

static double time_brokered(void)
{
    return time_slice(&(struct method){attach_brokered, release_brokered});
}

static double time_bare(void)
{
    return time_slice(&(struct method){attach_bare, release_bare});
}

int main(int argc, char **argv)
{
    must(argc == 2 ? 0 : -EINVAL, "the arguments");
    is_existing = strcmp(argv[1], "existing") == 0;
    is_lone = strcmp(argv[1], "lone") == 0;
    for (int i = 0; i < SEGMENTS; i++)
        snprintf(names[i], sizeof names[i], "/bench-%d-%d", getpid(), i);
    must(orted_shm_open(&holder), "orted_shm_open");
    must(orted_shm_open(&comer), "orted_shm_open");
    compare_in_slices(time_brokered, time_bare, true);
    return 0;
}
