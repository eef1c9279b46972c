/* The queries about files and file systems, which may hang. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <pwd.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/quota.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#include "opal/util/text.h"
#include "orted/sensor/query_parts.h"

#define MOUNTS "/proc/self/mounts"
#define ENTRY_BYTES (4 * PATH_MAX)

static bool check_path(const char *path, struct error *err)
{
    return *path == '/' || error_set(err, QUERY_BAD "\"%s\" is not an absolute path", path);
}

char *query_size(const struct query *query, struct error *err)
{
    const char *file = query->values[KEY_FILE], *path = file ? file : query->values[KEY_FS];
    struct stat status;
    struct statvfs system;
    if (!check_path(path, err))
        return NULL;
    if (file ? stat(path, &status) < 0 : statvfs(path, &system) < 0)
        return query_fail_at(path, err);
    return query_format_size(file ? (uint64_t)status.st_size : system.f_bfree * system.f_frsize);
}

static char *format_number(uint64_t number)
{
    return xasprintf("%" PRIu64, number);
}

/* The kernel gives limits in blocks of 1 KiB, but use in bytes. */
static char *format_blocks(uint64_t blocks)
{
    return xasprintf("%" PRIu64 "kb", blocks);
}

static char *format_time_left(uint64_t deadline)
{
    uint64_t now = (uint64_t)time(NULL);
    return format_number(deadline > now ? deadline - now : 0);
}

static const struct quota_type {
    const char *name;
    size_t offset; /* of a uint64_t */
    char *(*format)(uint64_t value);
} quota_types[] = {
    {"harddata", offsetof(struct dqblk, dqb_bhardlimit), format_blocks},
    {"softdata", offsetof(struct dqblk, dqb_bsoftlimit), format_blocks},
    {"currdata", offsetof(struct dqblk, dqb_curspace), query_format_size},
    {"hardfile", offsetof(struct dqblk, dqb_ihardlimit), format_number},
    {"softfile", offsetof(struct dqblk, dqb_isoftlimit), format_number},
    {"currfile", offsetof(struct dqblk, dqb_curinodes), format_number},
    {"timedata", offsetof(struct dqblk, dqb_btime), format_time_left},
    {"timefile", offsetof(struct dqblk, dqb_itime), format_time_left},
};

static const struct quota_type *find_type(const char *name, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(quota_types); i++)
        if (strcmp(quota_types[i].name, name) == 0)
            return &quota_types[i];
    error_set(err, QUERY_BAD "\"%s\" is not a type of quota, such as harddata or currfile", name);
    return NULL;
}

static bool find_user(const char *name, uint32_t *user, struct error *err)
{
    char buffer[ENTRY_BYTES];
    struct passwd entry, *found;
    if (text_to_number(name, 0, UINT32_MAX - 1, user))
        return true;
    errno = getpwnam_r(name, &entry, buffer, sizeof buffer, &found);
    if (found)
        *user = found->pw_uid;
    else if (errno && errno != ENOENT)
        error_errno(err, QUERY_FAILED "cannot look up the user %s", name);
    else
        error_set(err, QUERY_ABSENT "user %s", name);
    return found != NULL;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* By the names alone, since a look at the other mounts could hang. */
static char *find_device(const char *dir, struct error *err)
{
    char path[PATH_MAX], buffer[ENTRY_BYTES], *device = NULL;
    if (!realpath(dir, path))
        return query_fail_at(dir, err);
    FILE *mounts = setmntent(MOUNTS, "re");
    size_t longest = 0;
    for (struct mntent mount; mounts && getmntent_r(mounts, &mount, buffer, sizeof buffer);) {
        if (!is_within(path, mount.mnt_dir) || strlen(mount.mnt_dir) < longest)
            continue;
        longest = strlen(mount.mnt_dir);
        free(device);
        device = xstrdup(mount.mnt_fsname);
    }
    if (mounts)
        endmntent(mounts);
    if (!device)
        error_set(err, QUERY_FAILED MOUNTS " has no file system that holds %s", dir);
    return device;
}

static bool read_quota(const char *dir, uint32_t user, struct dqblk *quota, struct error *err)
{
    char *device = find_device(dir, err);
    if (!device)
        return false;
    bool ok =
        quotactl((int)QCMD((unsigned)Q_GETQUOTA, USRQUOTA), device, (int)user, (char *)quota) == 0;
    /* The last two come from a file system that has no device, such as NFS. */
    if (!ok && (errno == ESRCH || errno == ENOENT || errno == ENOTBLK))
        error_set(err, QUERY_ABSENT "%s, which holds %s, has no local quota for user %u", device,
                  dir, user);
    else if (!ok)
        error_errno(err, QUERY_FAILED "cannot read the quota on %s", device);
    free(device);
    return ok;
}

char *query_quota(const struct query *query, struct error *err)
{
    const struct quota_type *type = find_type(query->values[KEY_TYPE], err);
    const char *dir = query->values[KEY_DIR];
    struct dqblk quota = {0};
    uint32_t user;
    if (!type || !check_path(dir, err) || !find_user(query->values[KEY_USER], &user, err) ||
        !read_quota(dir, user, &quota, err))
        return NULL;
    uint64_t value;
    memcpy(&value, (char *)&quota + type->offset, sizeof value);
    return type->format(value);
}
