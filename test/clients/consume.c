/* consume STEP...: uses what it is told to. The steps are cpu=SECONDS, touch=MB, share=MB (of the
 * file "shared"), reserve=MB, write=MB and sleep=SECONDS. With "N:" before it, only rank N takes
 * one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MB (1024.0 * 1024)

static char *map(size_t size, int access, int flags, int fd)
{
    char *memory = mmap(NULL, size, access, flags, fd, 0);
    if (memory == MAP_FAILED)
        exit(12);
    return memory;
}

static void take(const char *step, double amount)
{
    size_t size = (size_t)(amount * MB);
    if (strcmp(step, "cpu") == 0) {
        while ((double)clock() < amount * CLOCKS_PER_SEC)
            continue;
    } else if (strcmp(step, "touch") == 0) {
        memset(map(size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1, size);
    } else if (strcmp(step, "share") == 0) {
        map(size, PROT_READ, MAP_SHARED | MAP_POPULATE, open("shared", O_RDONLY));
    } else if (strcmp(step, "reserve") == 0) {
        map(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    } else if (strcmp(step, "write") == 0) {
        if (pwrite(creat("written", 0600), "", 1, (off_t)size) != 1)
            exit(13);
    } else {
        usleep((useconds_t)(amount * 1e6));
    }
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMI_RANK");
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i];
        const char *only = strchr(rest, ':') ? strsep(&rest, ":") : NULL;
        const char *step = strsep(&rest, "=");
        if (rest && (!only || (rank && strcmp(only, rank) == 0)))
            take(step, strtod(rest, NULL));
    }
    return 0;
}
