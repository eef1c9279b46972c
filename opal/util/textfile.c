#include "opal/util/textfile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/files.h"
#include "opal/util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static pid_t descriptor_owner;

void textfile_borrow_descriptors(pid_t owner)
{
    descriptor_owner = owner;
}

static FILE *open_file(const char *path)
{
    int fd = descriptor_owner ? descriptor_named(path) : -1;
    char *borrowed = fd >= 0 ? path_of_descriptor(descriptor_owner, fd) : NULL;
    FILE *file = fopen(borrowed ? borrowed : path, "re");
    free(borrowed);
    return file;
}

static bool read_text(FILE *file, const char *path, char **text, struct error *err)
{
    const size_t step = 16384;
    size_t size = 0;
    for (size_t got = step; got == step; size += got) {
        *text = xreallocarray(*text, size + step + 1, 1);
        got = fread(*text + size, 1, step, file);
        if (memchr(*text + size, '\0', got))
            return error_set(err, "%s is not plain text; save it as UTF-8", path);
        if (size + got > TEXTFILE_MAX_BYTES)
            return error_set(err, "%s is larger than the limit of %zu MiB", path,
                             TEXTFILE_MAX_BYTES >> 20);
    }
    (*text)[size] = '\0';
    return !ferror(file) || error_errno(err, "cannot read %s", path);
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
    FILE *file = open_file(path);
    if (!file)
        return error_errno(err, "cannot read %s", path);
    char *text = NULL;
    bool ok = read_text(file, path, &text, err);
    fclose(file);

    char *next = text;
    for (unsigned number = 1; ok && *next; number++) {
        struct error cause;
        char *line = next;
        next = cut_line(line);
        line = content_of(line);
        if (*line && !on_line(arg, line, &cause))
            ok = error_set(err, "%s:%u: %s", path, number, cause.text);
    }
    free(text);
    return ok;
}
