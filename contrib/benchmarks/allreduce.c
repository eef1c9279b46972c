/* The smallest MPI program that proves its ranks are connected: it reports the sum of rank + 1. */
#include <mpi.h>

#include "rank.h"

int main(int argc, char **argv)
{
    int rank, size, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int term = rank + 1;
    MPI_Allreduce(&term, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    rank_report(rank, size, sum);
    MPI_Finalize();
    return 0;
}
