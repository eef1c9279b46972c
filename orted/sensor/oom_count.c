#include "orted/sensor/oom_count.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/event/loop.h"
#include "opal/proc/cgroup.h"
#include "opal/proc/procfs.h"
#include "opal/util/files.h"

#define CHECK_SECONDS 0.25

struct oom_count {
    char *path;
    uint64_t spent; /* kills that were taken, or have gone stale */
    uint64_t seen;  /* at the last check */
    struct watch *check;
};

/* The file of that name in our group, or in the nearest above it that has one. */
static char *find_file(const char *controller, const char *name)
{
    char *folder = cgroup_folder_of(getpid(), controller);
    char *path = NULL;
    while (folder && !path && strlen(folder) >= strlen(CGROUP_MOUNT)) {
        path = path_join(folder, name);
        if (access(path, R_OK) < 0) {
            free(path);
            path = NULL;
        }
        *strrchr(folder, '/') = '\0';
    }
    free(folder);
    return path;
}

static uint64_t read_kills(const struct oom_count *count)
{
    char *text = procfs_read("%s", count->path);
    uint64_t kills = procfs_field(text, "oom_kill");
    free(text);
    return kills;
}

static void look_for_dying(void *arg, pid_t pid)
{
    bool *found = arg;
    struct procfs_stat stat;
    if (*found || !procfs_read_stat(pid, &stat))
        return;
    *found = stat.is_exiting && (stat.state != 'Z' || stat.threads > 1 || stat.parent == getpid());
    procfs_list_children(pid, look_for_dying, found);
}

static void check(void *arg)
{
    struct oom_count *count = arg;
    bool is_any_dying = false;
    if (count->seen > count->spent)
        procfs_list_children(getpid(), look_for_dying, &is_any_dying);
    if (!is_any_dying)
        count->spent = MAX(count->spent, count->seen);
    count->seen = read_kills(count);
    watch_after(count->check, CHECK_SECONDS);
}

struct oom_count *oom_count_create(void)
{
    char *path = find_file("memory", "memory.oom_control");
    if (!path)
        path = find_file("", "memory.events");
    struct oom_count *count = xmalloc(sizeof *count);
    /* The root group of version 2 has no such file, and its count is the host's. */
    *count = (struct oom_count){.path = path ? path : xstrdup("/proc/vmstat"),
                                .check = watch_timer(check, count)};
    count->spent = count->seen = read_kills(count);
    watch_after(count->check, CHECK_SECONDS);
    return count;
}

void oom_count_destroy(struct oom_count *count)
{
    if (!count)
        return;
    watch_destroy(count->check);
    free(count->path);
    free(count);
}

bool oom_count_take(struct oom_count *count)
{
    bool is_fresh = read_kills(count) > count->spent;
    count->spent += is_fresh;
    return is_fresh;
}
