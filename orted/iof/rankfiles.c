#include "orted/iof/rankfiles.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/iof/flow.h"
#include "orted/iof/labels.h"
#include "orted/job/pattern.h"

#define BOTH_STREAMS STREAMS

/* The files that one pattern names. */
struct family {
    char *pattern;
    uint8_t stream;
    bool by_rank, by_node;
    struct labels *labels; /* of each file; NULL if they hold the ranks' own bytes */
};

struct rankfiles {
    const struct job *job;
    struct family families[1 + STREAMS];
    size_t count;
    char path[PATH_MAX + 1]; /* the writer thread's own. A name that was cut is too long to open */
};

/* In the writer's buffer, the path with its final zero and the data follow. */
struct header {
    size_t path_size;
    size_t size;
};

/* A job may have more files than a process may have descriptors, so none stays open. */
static bool write_file(const struct rankfiles *files, const uint8_t *data, size_t size, int flags)
{
    int fd = open(files->path, O_WRONLY | O_CREAT | O_CLOEXEC | flags,
                  0666 & ~files->job->plan.spec.umask);
    if (fd < 0)
        return false;
    bool written = fd_write_all(fd, data, size);
    return close(fd) == 0 && written;
}

/* This runs on the loop, which must not wait for the reader of a named pipe. */
static bool make_file(struct rankfiles *files, bool is_new, struct error *err)
{
    char *path = files->path;
    char *slash = strrchr(path, '/');
    *slash = '\0';
    bool ok = slash == path || folder_make(path, 0777 & ~files->job->plan.spec.umask);
    if (ok)
        *slash = '/';
    return (ok && write_file(files, NULL, 0, (is_new ? O_TRUNC : 0) | O_NONBLOCK)) ||
           error_errno(err, "cannot keep the output in %s", path);
}

static bool takes(const struct family *family, uint8_t stream)
{
    return family->stream == BOTH_STREAMS || family->stream == stream;
}

static bool make_files(struct rankfiles *files, const struct family *family, struct error *err)
{
    const struct job *job = files->job;
    const struct job_spec *spec = &job->plan.spec;
    bool is_new = !spec->parent || (!spec->number && pattern_uses(family->pattern, "j"));
    uint32_t ranks = family->by_rank || family->by_node ? job->size : 1;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        for (uint32_t stream = 0; stream < STREAMS; stream++) {
            struct msg_output piece = {
                .job = job->plan.id, .rank = rank, .stream = (uint8_t)stream};
            labels_expand(files->path, sizeof files->path, family->pattern, job, &piece);
            if (takes(family, piece.stream) && !make_file(files, is_new, err))
                return false;
        }
    }
    return true;
}

static struct family *add_family(struct rankfiles *files, const char *folder, const char *pattern,
                                 uint8_t stream)
{
    char *plain = pattern_escape(folder);
    struct family *family = &files->families[files->count++];
    *family = (struct family){.pattern = path_join(plain, pattern),
                              .stream = stream,
                              .by_rank = pattern_uses(pattern, "r"),
                              .by_node = pattern_uses(pattern, "hp")};
    free(plain);
    return family;
}

static void add_labelled(struct rankfiles *files, const char *pattern, uint8_t stream)
{
    const struct job *job = files->job;
    struct family *family = add_family(files, job->plan.spec.folder, pattern, stream);
    size_t count = family->by_rank ? job->size : family->by_node ? job->plan.map.node_count : 1;
    family->labels = xcalloc(count, sizeof *family->labels);
    for (size_t i = 0; i < count; i++)
        labels_init(&family->labels[i], job, false);
}

static void add_families(struct rankfiles *files, const struct job_spec *spec)
{
    const char *out = spec->stdout_pattern, *errors = spec->stderr_pattern;
    bool are_one = out && errors && strcmp(out, errors) == 0 && !pattern_uses(out, "s");
    if (spec->output_folder)
        add_family(files, spec->output_folder, "%j/rank.%r/%s", BOTH_STREAMS);
    if (out)
        add_labelled(files, out, are_one ? BOTH_STREAMS : STREAM_STDOUT);
    if (errors && !are_one)
        add_labelled(files, errors, STREAM_STDERR);
}

struct rankfiles *rankfiles_create(const struct job *job, struct error *err)
{
    struct rankfiles *files = xcalloc(1, sizeof *files);
    files->job = job;
    add_families(files, &job->plan.spec);
    for (size_t i = 0; i < files->count; i++) {
        if (!make_files(files, &files->families[i], err)) {
            rankfiles_destroy(files);
            return NULL;
        }
    }
    return files;
}

void rankfiles_destroy(struct rankfiles *files)
{
    for (size_t i = 0; files && i < files->count; i++) {
        free(files->families[i].pattern);
        free(files->families[i].labels);
    }
    free(files);
}

static void encode(const struct job *job, const struct family *family, struct bytebuf *buffer,
                   const struct msg_output *piece)
{
    char path[PATH_MAX + 1];
    struct header header = {labels_expand(path, sizeof path, family->pattern, job, piece) + 1, 0};
    size_t start = buffer->size;
    bytebuf_add(buffer, &header, sizeof header);
    bytebuf_add(buffer, path, header.path_size);
    size_t file = family->by_rank ? piece->rank : family->by_node ? job->node_of[piece->rank] : 0;
    if (family->labels)
        labels_add_output(&family->labels[file], buffer, piece);
    else
        bytebuf_add(buffer, piece->data.data, piece->data.size);
    header.size = buffer->size - start - sizeof header - header.path_size;
    memcpy(buffer->data + start, &header, sizeof header);
}

void rankfiles_encode(struct rankfiles *files, struct bytebuf *buffer,
                      const struct msg_output *piece)
{
    for (size_t i = 0; i < files->count && piece->rank < files->job->size; i++)
        if (takes(&files->families[i], piece->stream))
            encode(files->job, &files->families[i], buffer, piece);
}

bool rankfiles_write(void *arg, const uint8_t *data, size_t size)
{
    struct rankfiles *files = arg;
    struct header header;
    for (const uint8_t *end = data + size; data < end; data += header.size) {
        memcpy(&header, data, sizeof header);
        memcpy(files->path, data + sizeof header, header.path_size);
        data += sizeof header + header.path_size;
        if (!write_file(files, data, header.size, O_APPEND))
            return false;
    }
    return true;
}

const char *rankfiles_last_path(const struct rankfiles *files)
{
    return files->path;
}
