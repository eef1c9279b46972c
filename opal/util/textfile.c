#include "opal/util/textfile.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/bytebuf.h"
#include "opal/util/files.h"
#include "opal/util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static pid_t descriptor_owner;
static int patience = -1;

void textfile_borrow_descriptors(pid_t owner)
{
    descriptor_owner = owner;
}

void textfile_limit_wait(int milliseconds)
{
    patience = milliseconds;
}

/* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
static int open_file(const char *path)
{
    int fd = descriptor_owner ? descriptor_named(path) : -1;
    char *borrowed = fd >= 0 ? path_of_descriptor(descriptor_owner, fd) : NULL;
    int file = open(borrowed ? borrowed : path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(borrowed);
    return file;
}

static bool read_text(int file, const char *path, struct bytebuf *text, struct error *err)
{
    const size_t step = 65536;
    for (ssize_t got = 1; got > 0; text->size += (size_t)got) {
        uint8_t *space = bytebuf_reserve(text, step + 1);
        if (poll(&(struct pollfd){file, POLLIN, 0}, 1, patience) == 0)
            return error_set(err, "nothing has come from the pipe %s for %d ms; use a file", path,
                             patience);
        got = read(file, space, step);
        if (got < 0)
            return error_errno(err, "cannot read %s", path);
        if (memchr(space, '\0', (size_t)got))
            return error_set(err, "%s is not plain text; save it as UTF-8", path);
        if (text->size + (size_t)got > TEXTFILE_MAX_BYTES)
            return error_set(err, "%s is larger than the limit of %zu MiB", path,
                             TEXTFILE_MAX_BYTES >> 20);
    }
    text->data[text->size] = '\0';
    return true;
}

/* Ends the first line of `text` at LF, CRLF or CR, and returns the start of the next. */
static char *cut_line(char *text)
{
    char *end = text + strcspn(text, "\r\n");
    char *next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    return next;
}

static char *content_of(char *line)
{
    if (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    char *mark = strchr(line, '#');
    while (mark && mark > line && !isspace((unsigned char)mark[-1]))
        mark = strchr(mark + 1, '#');
    if (mark)
        *mark = '\0';
    return text_trim(line);
}

bool textfile_read(const char *path, textfile_line_fn *on_line, void *arg, struct error *err)
{
    int file = open_file(path);
    if (file < 0)
        return error_errno(err, "cannot read %s", path);
    struct bytebuf text = {0};
    bool ok = read_text(file, path, &text, err);
    close(file);

    char *next = (char *)text.data;
    for (unsigned number = 1; ok && *next; number++) {
        struct error cause;
        char *line = next;
        next = cut_line(line);
        line = content_of(line);
        if (*line && !on_line(arg, line, &cause))
            ok = error_set(err, "%s:%u: %s", path, number, cause.text);
    }
    bytebuf_clear(&text);
    return ok;
}
