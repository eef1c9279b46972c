/* mpi_client [SCENE [NUMBER]]
 * Every rank prints "RANK of SIZE sum SUM" after an allreduce, and then plays the scene. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size, number;

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void time_exit(void)
{
    struct timespec now;
    barrier();
    MPI_Finalize();
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("exit at %ld.%09ld\n", (long)now.tv_sec, now.tv_nsec);
    exit(0);
}

static void all_exit(void)
{
    _exit(number);
}

static void one_exits(void)
{
    if (rank == 1)
        _exit(number);
    barrier();
}

static void one_aborts(void)
{
    if (rank == 1)
        MPI_Abort(MPI_COMM_WORLD, number);
    barrier();
}

static void one_crashes(void)
{
    if (rank == 1) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    barrier();
}

static void wait_for_ever(void)
{
    for (;;)
        pause();
}

static void describe(void)
{
    MPI_Comm node;
    int neighbours, found;
    int *app, *universe;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &found);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
    printf("rank %d app %d node %d universe %d\n", rank, *app, neighbours, *universe);
}

static void spawn(void)
{
    MPI_Comm children;
    MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"time-exit", time_exit},   {"all-exit", all_exit},  {"one-exits", one_exits},
    {"one-aborts", one_aborts}, {"wait", wait_for_ever}, {"one-crashes", one_crashes},
    {"describe", describe},     {"spawn", spawn},
};

static size_t find_scene(const char *name)
{
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(name, scenes[i].name) == 0)
            return i;
    fprintf(stderr, "mpi_client: there is no scene %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    void (*play)(void) = argc > 1 ? scenes[find_scene(argv[1])].play : NULL;
    int sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d of %d sum %d\n", rank, size, sum);
    fflush(stdout);
    number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (play)
        play();
    MPI_Finalize();
    return 0;
}
