#include "orted/iof/rankfiles.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/iof/flow.h"

struct rankfiles {
    char *folder;
};

struct header {
    uint32_t rank;
    uint32_t stream;
    size_t size;
};

/* A job may have more files than a process may have descriptors, so none stays open. */
static bool write_file(const struct rankfiles *files, const struct header *header,
                       const uint8_t *data, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/rank.%u/%s", files->folder, header->rank,
             header->stream == STREAM_STDOUT ? "stdout" : "stderr");
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return false;
    bool written = fd_write_all(fd, data, header->size);
    return close(fd) == 0 && written;
}

static bool make_files(const struct rankfiles *files, uint32_t rank, struct error *err)
{
    char *folder = xasprintf("%s/rank.%u", files->folder, rank);
    bool ok = folder_make(folder, 0777);
    for (uint32_t stream = 0; stream < STREAMS && ok; stream++)
        ok = write_file(files, &(struct header){rank, stream, 0}, NULL, O_TRUNC);
    if (!ok)
        error_errno(err, "cannot keep the output in %s", folder);
    free(folder);
    return ok;
}

struct rankfiles *rankfiles_create(const struct job *job, struct error *err)
{
    struct rankfiles *files = xmalloc(sizeof *files);
    files->folder = xasprintf("%s/%u", job->plan.spec.output_folder, job->plan.id);
    for (uint32_t rank = 0; rank < job->size; rank++) {
        if (!make_files(files, rank, err)) {
            rankfiles_destroy(files);
            return NULL;
        }
    }
    return files;
}

void rankfiles_destroy(struct rankfiles *files)
{
    if (files)
        free(files->folder);
    free(files);
}

void rankfiles_encode(struct bytebuf *buffer, const struct msg_output *piece)
{
    struct header header = {piece->rank, piece->stream, piece->data.size};
    bytebuf_add(buffer, &header, sizeof header);
    bytebuf_add(buffer, piece->data.data, piece->data.size);
}

bool rankfiles_write(void *arg, const uint8_t *data, size_t size)
{
    struct header header;
    for (const uint8_t *end = data + size; data < end; data += sizeof header + header.size) {
        memcpy(&header, data, sizeof header);
        if (!write_file(arg, &header, data + sizeof header, O_APPEND))
            return false;
    }
    return true;
}
