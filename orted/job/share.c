#include "orted/job/share.h"

#include <string.h>

#include "orted/job/spec.h"

/* clang-format off */
const struct dss_record share_record = DSS_RECORD(struct share,
    DSS_FIELD(struct share, name, DSS_STRING),
    DSS_TEXT(struct share, path),
    DSS_FIELD(struct share, size, DSS_UINT64),
    DSS_FIELD(struct share, version, DSS_UINT64),
    DSS_FIELD(struct share, is_executable, DSS_BOOL));
/* clang-format on */

uint64_t share_version(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

/* It keeps its own name, for programs that go by the ending. */
char *share_path(const struct job_spec *spec, size_t index, const char *folder)
{
    return xasprintf("%s/share.%zu/%s", folder, index, basename(spec->shares[index].path));
}
