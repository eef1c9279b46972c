/* What the user asked for: one job, as `prun` hands it to the root daemon. */
#ifndef ORTED_JOB_SPEC_H
#define ORTED_JOB_SPEC_H

#include <sys/types.h>

#include "opal/dss/dss.h"
#include "opal/util/strv.h"

#define JOB_MAX_RANKS 10000000
#define JOB_MAX_RANKS_ON_NODE 65535 /* PMIx numbers a node's ranks in 16 bits */

#define STDIN_ALL (UINT32_MAX - 1)
#define STDIN_NONE UINT32_MAX

/* Exit statuses that are not a rank's own. */
enum {
    EXIT_LIMIT = 124,
    EXIT_RUNTIME = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* One of the programs that ':' joins. */
struct app {
    struct strv argv;
    struct strv env; /* on top of the job's */
    char *folder;    /* absolute */
    uint32_t count;  /* 0 until placement, if the user gave none */
};

struct job_spec {
    struct app *apps;
    size_t app_count;

    struct strv env;
    char *folder; /* the submitter's */
    uint32_t umask;
    pid_t terminal_group; /* the submitter's process group, if its stdin is its terminal */

    uint32_t per_node; /* 0: as the slots allow */
    bool oversubscribe;

    uint32_t stdin_rank;
    bool tag_output;
    bool timestamp_output;
    char *output_folder; /* absolute, or NULL */

    double timeout; /* 0: none */
    double grace;
    bool keep_going;
};

extern const struct dss_record job_spec_record;

/* A field of type `struct strv`. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member
#define DSS_STRV(owner, member) DSS_ARRAY(owner, member.items, member.count, DSS_STRING)

#endif
