/* shm_segments STEP...: calls liborted-shm, and prints "STEP RESULT" for each. With "N:" before it,
 * only rank N takes a step. The steps are
 *   attach,NAME,SIZE[,NUMA NODE[,FLAGS]]  and detach, of the last;
 *   count,N   adds 1 to its first word, and waits until that is N
 *   touch     writes to each of its pages
 *   shrink    tries to truncate it
 *   node      gives the NUMA node that its memory policy names
 *   peer,RANK opens a channel
 *   close, die, and hold, which waits for a line. */
#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <orted/shm.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static orted_shm_t *shm;
static void *memory;
static size_t size;

static long next_number(char **rest, long fallback)
{
    return *rest ? (long)strtoull(strsep(rest, ","), NULL, 0) : fallback;
}

static int attach(char *rest)
{
    const char *name = strsep(&rest, ",");
    size = (size_t)next_number(&rest, 0);
    int node = (int)next_number(&rest, ORTED_ANY_NUMA_NODE);
    return orted_segment_attach_placed(shm, name, size, node, (unsigned)next_number(&rest, 0),
                                       &memory);
}

static int count(long wanted)
{
    atomic_long *counter = memory;
    for (++*counter; *counter < wanted;)
        usleep(1000);
    return (int)*counter;
}

static int shrink(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/map_files/%lx-%lx", (long)memory,
             (long)memory + (long)size);
    return truncate(path, 0) < 0 ? -errno : 0;
}

static int find_node(void)
{
    int policy = 0;
    unsigned long nodes[16] = {0};
    syscall(SYS_get_mempolicy, &policy, nodes, 1024, memory, MPOL_F_ADDR);
    return policy == MPOL_PREFERRED ? ffsl((long)nodes[0]) - 1 : 99;
}

static int take(const char *step, char *rest)
{
    if (strcmp(step, "attach") == 0)
        return attach(rest);
    if (strcmp(step, "detach") == 0)
        return orted_segment_detach(shm, memory);
    if (strcmp(step, "count") == 0)
        return count(next_number(&rest, 0));
    if (strcmp(step, "shrink") == 0)
        return shrink();
    if (strcmp(step, "node") == 0)
        return find_node();
    if (strcmp(step, "peer") == 0)
        return orted_channel_open(shm, (int)next_number(&rest, 0), &(orted_channel_t *){NULL});
    if (strcmp(step, "touch") == 0)
        memset(memory, 1, size);
    if (strcmp(step, "close") == 0)
        orted_shm_close(shm);
    if (strcmp(step, "die") == 0)
        raise(SIGKILL);
    if (strcmp(step, "hold") == 0)
        getchar();
    return 0;
}

static void print(const char *step, int result)
{
    if (result < 0)
        dprintf(STDOUT_FILENO, "%s %s\n", step, strerrorname_np(-result));
    else
        dprintf(STDOUT_FILENO, "%s %d\n", step, result);
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMI_RANK");
    int result = orted_shm_open(&shm);
    if (result)
        print("open", result);
    for (int i = 1; i < argc && !result; i++) {
        char *rest = argv[i];
        const char *only = rest[1] == ':' ? strsep(&rest, ":") : NULL;
        const char *step = strsep(&rest, ",");
        if (!only || (rank && strcmp(only, rank) == 0))
            print(step, take(step, rest));
    }
    _exit(0); /* as a program may, with all still open */
}
