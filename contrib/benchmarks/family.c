/* Rounds of spawning two ranks, merging with them and parting. It prints the time of one. */
#include <mpi.h>
#include <stdio.h>

#define ROUNDS 3

static int count_and_part(MPI_Comm other, int is_child)
{
    MPI_Comm all;
    int count = 1;
    MPI_Intercomm_merge(other, is_child, &all);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
    return count;
}

static void run_rounds(char *self)
{
    double start = MPI_Wtime();
    int met = 0;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Comm children;
        MPI_Comm_spawn(self, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE);
        met += count_and_part(children, 0);
    }
    printf("round=%f ranks=%f\n", (MPI_Wtime() - start) / ROUNDS, (double)met / ROUNDS);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL)
        run_rounds(argv[0]);
    else
        count_and_part(parent, 1);
    MPI_Finalize();
    return 0;
}
