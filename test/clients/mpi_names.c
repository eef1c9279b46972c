/* The last rank publishes a name. Each rank prints what it finds then, and once it is withdrawn. */
#include <mpi.h>
#include <stdio.h>

static const char *look_up(char *port)
{
    MPI_Barrier(MPI_COMM_WORLD);
    int status = MPI_Lookup_name("ocean", MPI_INFO_NULL, port);
    MPI_Barrier(MPI_COMM_WORLD);
    return status == MPI_SUCCESS ? port : "nothing";
}

int main(int argc, char **argv)
{
    int rank, size, failed = 0;
    char ours[MPI_MAX_PORT_NAME] = "tag#0$port=7$";
    char before[MPI_MAX_PORT_NAME], after[MPI_MAX_PORT_NAME];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == size - 1)
        failed |= MPI_Publish_name("ocean", MPI_INFO_NULL, ours) != MPI_SUCCESS;
    const char *found = look_up(before);
    if (rank == size - 1) {
        failed |= MPI_Unpublish_name("ocean", MPI_INFO_NULL, ours) != MPI_SUCCESS;
        failed |= MPI_Unpublish_name("ocean", MPI_INFO_NULL, ours) == MPI_SUCCESS;
    }
    printf("%s then %s\n", found, look_up(after));
    MPI_Finalize();
    return failed;
}
