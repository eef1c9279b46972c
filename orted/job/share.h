/* A file that every node of a job gets a copy of: data for --share, or a program. */
#ifndef ORTED_JOB_SHARE_H
#define ORTED_JOB_SHARE_H

#include <sys/stat.h>

#include "opal/dss/dss.h"

#define MAX_SHARES 256

struct job_spec;

struct share {
    char *name; /* NULL for a program */
    char *path; /* absolute, on the submitter's host */
    uint64_t size, version;
    bool is_executable;
};
extern const struct dss_record share_record;

/* Changes when the file is written to. */
uint64_t share_version(const struct stat *status);

/* Where the ranks find a share, in the job's folder on their node. The caller frees it. */
char *share_path(const struct job_spec *spec, size_t index, const char *folder);

#endif
