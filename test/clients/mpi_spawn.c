/* Spawns and connects. Usage: mpi_spawn MODE [ROUNDS [HOST]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

/* Every rank of both sides adds one. */
static int count_and_part(MPI_Comm other, int is_high)
{
    MPI_Comm all;
    int one = 1, sum = 0;
    MPI_Intercomm_merge(other, is_high, &all);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
    return sum;
}

static void be_child(MPI_Comm parent, const char *mode)
{
    if (strcmp(mode, "fail") == 0)
        exit(9);
    int sum = count_and_part(parent, 1);
    if (strcmp(mode, "late") == 0)
        usleep(300000);
    if (strcmp(mode, "rounds") != 0)
        printf("child %s %d of %d on %s\n", mode, rank, sum, getenv("PMIX_HOSTNAME"));
}

static int spawn(char *self, char *mode, const char *host)
{
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    if (host)
        MPI_Info_set(info, "host", host);
    if (strcmp(mode, "multiple") == 0)
        MPI_Comm_spawn_multiple(2, (char *[]){self, self},
                                (char **[]){(char *[]){"a b", NULL}, (char *[]){"c", NULL}},
                                (int[]){1, 2}, (MPI_Info[]){info, info}, 0, MPI_COMM_WORLD,
                                &children, MPI_ERRCODES_IGNORE);
    else if (strncmp(mode, "shell:", 6) == 0)
        MPI_Comm_spawn("sh", (char *[]){"-c", mode + 6, NULL}, 2, info, 0, MPI_COMM_WORLD,
                       &children, MPI_ERRCODES_IGNORE);
    else
        MPI_Comm_spawn(strcmp(mode, "missing") == 0 ? "/no/such/program" : self,
                       (char *[]){mode, NULL}, 2, info, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return count_and_part(children, 0);
}

/* The spawn must return an error. */
static void spawn_in_vain(char *self)
{
    MPI_Comm children;
    MPI_Info info;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Info_create(&info);
    MPI_Info_set(info, "host", "elsewhere");
    if (MPI_Comm_spawn(self, (char *[]){"rounds", NULL}, 2, info, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE) == MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 8);
    MPI_Info_free(&info);
}

static int join(int accepts)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other;
    if (rank == 0 && accepts) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("service", MPI_INFO_NULL, port);
        puts("open");
        fflush(stdout);
    } else if (rank == 0) {
        MPI_Lookup_name("service", MPI_INFO_NULL, port);
    }
    (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    return count_and_part(other, !accepts);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    int is_child = parent != MPI_COMM_NULL, accepts = strcmp(argv[1], "accept") == 0, sum = 0;
    if (is_child)
        be_child(parent, argv[1]);
    else if (accepts || strcmp(argv[1], "connect") == 0)
        sum = join(accepts);
    else if (strcmp(argv[1], "in-vain") == 0)
        spawn_in_vain(argv[0]);
    else
        for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 1; left > 0; left--)
            sum += spawn(argv[0], argv[1], argc > 3 ? argv[3] : NULL);
    if (!is_child && rank == 0)
        printf("parent %d\n", sum);
    MPI_Finalize();
    return 0;
}
