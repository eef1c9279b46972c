/* What the user asked for: one job, as `prun` hands it to the root daemon. */
#ifndef ORTED_JOB_SPEC_H
#define ORTED_JOB_SPEC_H

#include <sys/types.h>

#include "opal/dss/dss.h"
#include "opal/util/strv.h"
#include "orted/job/limits.h"
#include "orted/job/share.h"

#define JOB_MAX_RANKS 10000000
#define JOB_MAX_APPS 100000
#define JOB_MAX_APP_BYTES ((size_t)256 << 20) /* of all together; well within one message */
#define JOB_MAX_RANKS_ON_NODE 65535           /* PMIx numbers a node's ranks in 16 bits */

#define STDIN_ALL (UINT32_MAX - 1)
#define STDIN_NONE UINT32_MAX

/* Exit statuses that are not a rank's own. */
enum {
    EXIT_LIMIT = 124,
    EXIT_RUNTIME = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Whose defaults, variables and tags a job gets. The name that the launcher was run by chooses. */
enum dialect { DIALECT_PRUN, DIALECT_MPIRUN, DIALECT_PRTERUN, DIALECT_HYDRA };

/* Takes the name of a dialect, or of its launcher. */
bool dialect_parse(const char *name, enum dialect *dialect);

/* Where a program's ranks should go, in the user's words. NULL and 0 leave it to the defaults. */
struct wishes {
    char *hosts; /* those of the job's hosts that it may use, as for -H */
    char *map_by;
    char *rank_by;
    char *bind_to;
    char *cpu_set;
    char *cpu_kind;
    char *rankfile;
    char *gpu_mode;
    uint32_t per_node;
    uint32_t cpus_per_rank;
    uint32_t gpus_per_rank;
    bool use_hwthreads;
    bool no_local;
};

/* One of the programs that ':' joins. */
struct app {
    struct strv argv;
    struct strv env; /* on top of the job's */
    char *folder;    /* absolute */
    uint32_t count;  /* 0 until placement, if the user gave none */
    struct wishes wishes;
    struct strv inherited; /* the only names that it gets from the job's `env`; empty: all */
    char *pset;            /* the process set that its ranks are in, or NULL */
    uint32_t preloaded;    /* which of the shares is its file, counted from 1; or 0 */
};

struct job_spec {
    struct app *apps;
    size_t app_count;

    struct strv env;
    char *folder; /* the submitter's */
    uint32_t umask;
    pid_t terminal_group; /* the submitter's process group, if its stdin is its terminal */

    char *parent; /* the name of the job that spawned it, or NULL */
    uint32_t parent_rank;
    struct strv keys; /* "key=value", which the parent puts in its PMI-1 store */

    uint32_t number; /* for tags and file names: its place in a batch; 0: its id */
    uint8_t dialect;
    bool oversubscribe;

    uint32_t stdin_rank;
    bool tag_output;
    bool timestamp_output;
    char *output_folder;                   /* absolute, or NULL */
    char *tag_pattern;                     /* NULL: the dialect's */
    char *stdout_pattern, *stderr_pattern; /* of files, or NULL */
    bool hides_stdout, hides_stderr;       /* the stream goes only to files */
    bool merges_stderr;

    double timeout; /* 0: none */
    double grace;
    bool keep_going;
    bool tolerates_faults;             /* ranks are told of those that die */
    bool stops_on_exec, stops_in_init; /* for a debugger */

    struct limits limits;
    bool is_accounted; /* a limit or a sink needs exact figures, and each rank's start */
    bool traces_stacks;

    struct share *shares;
    size_t share_count;
    uint64_t shm_quota; /* on each node; 0: half of its memory */
};

/* Whether it has what the daemons take for granted, as any from `prun` does. */
bool job_spec_is_whole(const struct job_spec *spec);

uint64_t job_spec_size(const struct job_spec *spec);
uint64_t job_spec_shared_bytes(const struct job_spec *spec);

/* Adds what the program takes in a message to `total`, and fails if that passes the limit. */
bool app_count_bytes(const struct app *app, size_t *total, struct error *err);
bool job_spec_check_bytes(const struct job_spec *spec, struct error *err);

/* The path of a program on this host, which the caller frees; or NULL, with errno. `env` has PATH.
 */
char *job_spec_find_program(const struct job_spec *spec, const struct app *app,
                            const struct strv *env);
/* The program's own value, or else the submitter's, or NULL. */
const char *job_spec_getenv(const struct job_spec *spec, const struct app *app, const char *name);
/* Whether any output is kept in files. */
bool job_spec_has_files(const struct job_spec *spec);

extern const struct dss_record wishes_record, job_spec_record;

/* A field of type `struct strv`. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member
#define DSS_STRV(owner, member) DSS_TEXTS(owner, member.items, member.count)

#endif
