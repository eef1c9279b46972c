#include "orted/tools/batch_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <uthash.h>

#include "opal/util/alloc.h"
#include "opal/util/files.h"
#include "opal/util/text.h"

#define HEADER "orted batch log 1\n"

struct batch_success {
    char *line;
    size_t count;
    UT_hash_handle hh;
};

static struct batch_success *find(const struct batch_log *log, const char *line)
{
    struct batch_success *success;
    HASH_FIND_STR(log->successes, line, success);
    return success;
}

static void note_success(struct batch_log *log, const char *line)
{
    struct batch_success *success = find(log, line);
    if (!success) {
        success = xcalloc(1, sizeof *success);
        success->line = xstrdup(line);
        HASH_ADD_KEYPTR(hh, log->successes, success->line, strlen(line), success);
    }
    success->count++;
}

/* Returns the size of the whole records, since a crash may have cut the last; or -1. */
static off_t read_records(struct batch_log *log, FILE *file)
{
    char header[sizeof HEADER] = "";
    off_t whole = (off_t)fread(header, 1, strlen(HEADER), file);
    if (whole > 0 && strcmp(header, HEADER) != 0)
        return -1;
    char *record = NULL;
    size_t size = 0;
    for (ssize_t length; (length = getline(&record, &size, file)) > 0 && record[length - 1] == '\n';
         whole += length) {
        record[length - 1] = '\0';
        if (text_starts_with(record, "0\t"))
            note_success(log, record + 2);
    }
    free(record);
    return whole;
}

bool batch_log_open(struct batch_log *log, const char *path, struct error *err)
{
    *log = (struct batch_log){.path = path};
    if (!path)
        return true;
    log->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log->fd < 0)
        return error_errno(err, "cannot open %s", path);
    if (flock(log->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(err, "another batch is using %s", path);
    FILE *file = must_have(fdopen(dup(log->fd), "r"));
    off_t whole = read_records(log, file);
    fclose(file);
    if (whole < 0)
        return error_set(err, "%s is not a batch log, so it is left as it is", path);
    return (ftruncate(log->fd, whole) == 0 &&
            (whole > 0 || fd_write_all(log->fd, HEADER, strlen(HEADER)))) ||
           error_errno(err, "cannot write %s", path);
}

void batch_log_close(struct batch_log *log)
{
    struct batch_success *each = log->successes;
    HASH_CLEAR(hh, log->successes);
    for (struct batch_success *next; each; each = next) {
        next = each->hh.next;
        free(each->line);
        free(each);
    }
    if (log->path)
        fd_close(&log->fd);
}

bool batch_log_take_success(struct batch_log *log, const char *line)
{
    struct batch_success *success = find(log, line);
    if (!success || success->count == 0)
        return false;
    success->count--;
    return true;
}

bool batch_log_add(struct batch_log *log, const char *line, int status, struct error *err)
{
    if (!log->path)
        return true;
    char *record = xasprintf("%d\t%s\n", status, line);
    bool ok = fd_write_all(log->fd, record, strlen(record)) ||
              error_errno(err, "cannot write %s", log->path);
    free(record);
    return ok;
}
