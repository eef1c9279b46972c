/* mpi_sessions [SET]...: lists the process sets. Then, for each of those given that it is in,
 * a rank makes two communicators and prints what they add up. */
#include <mpi.h>
#include <stdio.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void list_sets(MPI_Session session)
{
    int count;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    printf("sets");
    for (int i = 0; i < count; i++) {
        char name[256];
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &(int){sizeof name}, name);
        printf(" %s", name);
    }
    printf("\n");
}

static void add_up(MPI_Group group, const char *set, int rank)
{
    int sum, size;
    MPI_Comm first, second;
    MPI_Comm_create_from_group(group, set, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Comm_create_from_group(group, set, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, first);
    MPI_Allreduce(&(int){1}, &size, 1, MPI_INT, MPI_SUM, second);
    printf("%s %d of %d sum %d\n", set, rank, size, sum);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
}

int main(int argc, char **argv)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    list_sets(session);
    for (int i = 1; i < argc; i++) {
        int rank;
        MPI_Group group;
        MPI_Group_from_session_pset(session, argv[i], &group);
        MPI_Group_rank(group, &rank);
        if (rank != MPI_UNDEFINED)
            add_up(group, argv[i], rank);
        MPI_Group_free(&group);
    }
    return MPI_Session_finalize(&session);
}
#endif
