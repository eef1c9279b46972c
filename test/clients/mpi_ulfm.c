/* mpi_ulfm HOW RANK...: those ranks die in turn, and each time the others shrink and go on.
 * HOW is "kill", "exit", or "node", by which a rank kills its daemon. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Declared here, so that the file can be checked against the headers of any MPI. */
int MPIX_Comm_revoke(MPI_Comm comm);
int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm *smaller);

static void die(const char *how)
{
    usleep(200000); /* the others leave the barrier */
    if (strcmp(how, "exit") == 0)
        _exit(3);
    kill(strcmp(how, "node") == 0 ? getppid() : getpid(), SIGKILL);
    pause();
}

int main(int argc, char **argv)
{
    int rank, size, sum;
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 2; i < argc; i++) {
        MPI_Barrier(comm);
        if (rank == strtol(argv[i], NULL, 10))
            die(argv[1]);
        if (MPI_Barrier(comm) == MPI_SUCCESS)
            MPI_Abort(comm, 99);
        MPIX_Comm_revoke(comm);
        MPIX_Comm_shrink(comm, &comm);
    }
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Finalize();
    printf("%d of %d sum %d\n", rank, size, sum);
    return 0;
}
