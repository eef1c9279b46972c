#include "plugins/event/ovni_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "opal/util/strv.h"
#include "opal/util/text.h"
#include "plugins/event/ovni_stream.h"

/* The levels of a trace, from the top; libovni has "ovni" above them. */
static const char *const levels[] = {"loom.", "proc.", "thread."};

/* The folder may be someone's home, which is too large to search. */
static bool may_hold_streams(const FTSENT *entry)
{
    for (size_t i = 0; i < ARRAY_LEN(levels); i++)
        if (text_starts_with(entry->fts_name, levels[i]))
            return true;
    return entry->fts_level == FTS_ROOTLEVEL || strcmp(entry->fts_name, "ovni") == 0;
}

static bool find_streams(const char *folder, struct strv *metadata_files, struct error *err)
{
    char *roots[] = {xstrdup(folder), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    bool ok = walk || error_errno(err, "cannot read %s", folder);
    for (FTSENT *entry; ok && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && !may_hold_streams(entry))
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F || strcmp(entry->fts_name, OVNI_METADATA_FILE) != 0)
            continue;
        strv_add(metadata_files, entry->fts_path);
        if (entry->fts_level != ARRAY_LEN(levels) + 1 || !ovni_stream_is_ours(entry->fts_path))
            ok = error_set(err, "%s is part of another trace; remove it, or choose another folder",
                           entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    free(roots[0]);
    return ok;
}

static bool remove_file(const char *folder, const char *name, struct error *err)
{
    char *path = path_join(folder, name);
    bool ok = unlink(path) == 0 || errno == ENOENT || error_errno(err, "cannot remove %s", path);
    free(path);
    return ok;
}

/* Folders go only if that leaves them empty. It cuts `metadata_file` short. */
static bool remove_stream(char *metadata_file, struct error *err)
{
    char *folder = dirname(metadata_file);
    if (!remove_file(folder, OVNI_EVENTS_FILE, err) ||
        !remove_file(folder, OVNI_METADATA_FILE, err))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(levels) && rmdir(folder) == 0; i++)
        folder = dirname(folder);
    return true;
}

static bool remove_trace(const char *folder, struct error *err)
{
    struct strv metadata_files = {0};
    bool ok = find_streams(folder, &metadata_files, err);
    for (size_t i = 0; ok && i < metadata_files.count; i++)
        ok = remove_stream(metadata_files.items[i], err);
    strv_clear(&metadata_files);
    return ok;
}

int ovni_folder_claim(const char *folder, struct error *err)
{
    int fd = folder_make(folder, 0777) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        error_errno(err, "cannot open %s", folder);
    else if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) /* NFS has no such lock */
        error_set(err, "another job is writing its trace to %s", folder);
    else if (remove_trace(folder, err))
        return fd;
    fd_close(&fd);
    return -1;
}

/* A rank that is being started may have a copy of the descriptor. */
void ovni_folder_release(int fd)
{
    flock(fd, LOCK_UN);
    close(fd);
}
