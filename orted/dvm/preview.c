#include "orted/dvm/preview.h"

#include <stdlib.h>

#include "opal/util/files.h"
#include "orted/iof/writer.h"
#include "orted/job/draw.h"

struct preview {
    struct drawing *drawing;
    struct writer *writer;
    struct watch *step;
    int fd;
    bool has_more;
    preview_done_fn *on_done;
    void *arg;
};

static bool write_out(void *arg, const uint8_t *data, size_t size)
{
    const struct preview *preview = arg;
    return fd_write_all(preview->fd, data, size);
}

static void on_step(void *arg)
{
    struct preview *preview = arg;
    struct writer *writer = preview->writer;
    while (preview->has_more && !writer_error(writer) && !writer_is_full(writer)) {
        preview->has_more = drawing_continue(preview->drawing, writer_begin(writer));
        writer_commit(writer);
    }
    if (writer_error(writer) || (!preview->has_more && writer_is_idle(writer)))
        preview->on_done(preview->arg, writer_error(writer));
}

static void on_writer_change(void *arg)
{
    const struct preview *preview = arg;
    watch_trigger(preview->step);
}

struct preview *preview_start(const struct atlas *atlas, bool as_json, int fd,
                              preview_done_fn *on_done, void *arg, struct error *err)
{
    struct preview *preview = xmalloc(sizeof *preview);
    *preview = (struct preview){drawing_create(atlas, as_json),
                                writer_create(write_out, preview, on_writer_change, preview, err),
                                watch_timer(on_step, preview),
                                fd,
                                true,
                                on_done,
                                arg};
    if (!preview->writer) {
        preview_destroy(preview);
        return NULL;
    }
    watch_trigger(preview->step);
    return preview;
}

void preview_destroy(struct preview *preview)
{
    if (!preview)
        return;
    writer_destroy(preview->writer);
    watch_destroy(preview->step);
    drawing_destroy(preview->drawing);
    free(preview);
}
