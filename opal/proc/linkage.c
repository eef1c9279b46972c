#include "opal/proc/linkage.h"

#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/alloc.h"
#include "opal/util/text.h"

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 256

struct image {
    int fd;
    ElfW(Phdr) segments[MAX_SEGMENTS];
    size_t segment_count;
    ElfW(Dyn) dynamic[MAX_DYNAMIC_ENTRIES];
    size_t dynamic_count;
};

static size_t read_at(const struct image *image, void *data, size_t size, size_t offset)
{
    ssize_t got = pread(image->fd, data, size, (off_t)offset);
    return got < 0 ? 0 : (size_t)got;
}

static void read_tables(struct image *image)
{
    ElfW(Ehdr) header;
    if (read_at(image, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(ElfW(Phdr)) ||
        header.e_phnum > MAX_SEGMENTS)
        return;
    image->segment_count =
        read_at(image, image->segments, header.e_phnum * sizeof(ElfW(Phdr)), header.e_phoff) /
        sizeof(ElfW(Phdr));
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_DYNAMIC)
            image->dynamic_count =
                read_at(image, image->dynamic, sizeof image->dynamic, image->segments[i].p_offset) /
                sizeof(ElfW(Dyn));
}

/* Adds the ':'-separated pieces of the string at `address`. */
static void read_string(const struct image *image, size_t address, struct strv *pieces)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        size_t offset = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz) {
            char text[8192];
            text[read_at(image, text, sizeof text - 1, segment->p_offset + offset)] = '\0';
            strv_split(pieces, text, ":");
        }
    }
}

static void read_strings(const struct image *image, long tag, struct strv *pieces)
{
    size_t count = 0;
    size_t table = 0;
    for (; count < image->dynamic_count && image->dynamic[count].d_tag != DT_NULL; count++)
        if (image->dynamic[count].d_tag == DT_STRTAB)
            table = image->dynamic[count].d_un.d_ptr;
    for (size_t i = 0; i < count; i++)
        if (image->dynamic[i].d_tag == tag)
            read_string(image, table + image->dynamic[i].d_un.d_val, pieces);
}

static char *expand_origin(const char *folder, const char *program)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        char *real = text_starts_with(folder, spellings[i]) ? realpath(program, NULL) : NULL;
        if (real) {
            char *expanded = xasprintf("%s%s", dirname(real), folder + strlen(spellings[i]));
            free(real);
            return expanded;
        }
    }
    return xstrdup(folder);
}

void linkage_read(const char *program, struct linkage *linkage)
{
    *linkage = (struct linkage){0};
    struct image image = {.fd = open(program, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (image.fd < 0)
        return;
    struct strv folders = {0};
    read_tables(&image);
    read_strings(&image, DT_NEEDED, &linkage->libraries);
    read_strings(&image, DT_RPATH, &folders);
    read_strings(&image, DT_RUNPATH, &folders);
    close(image.fd);
    for (size_t i = 0; i < folders.count; i++)
        strv_take(&linkage->folders, expand_origin(folders.items[i], program));
    strv_clear(&folders);
}

bool linkage_has(const struct linkage *linkage, const char *library_prefix)
{
    for (size_t i = 0; i < linkage->libraries.count; i++)
        if (text_starts_with(linkage->libraries.items[i], library_prefix))
            return true;
    return false;
}

void linkage_clear(struct linkage *linkage)
{
    strv_clear(&linkage->libraries);
    strv_clear(&linkage->folders);
}
