/* Paths, folders and descriptors. The caller frees each returned path. */
#ifndef OPAL_UTIL_FILES_H
#define OPAL_UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "opal/util/strv.h"

/* `path` if it is absolute, else `path` inside `folder`. */
char *path_join(const char *folder, const char *path);

/* The running program, and a path relative to its folder, so that an installed tree can move. */
char *path_of_self(void);
char *path_beside_self(const char *relative);

/* The descriptor that a path such as /dev/stdout or /dev/fd/63 stands for, or -1; and a path by
 * which another process can open it. */
int descriptor_named(const char *path);
char *path_of_descriptor(pid_t owner, int fd);

/* Makes the folder and its missing parents. Sets errno on failure. */
bool folder_make(const char *path, unsigned mode);

/* Adds the paths in `folder` that match a pattern of the shell, in sorted order. */
void folder_list_matches(const char *folder, const char *pattern, struct strv *paths);

/* Removes `name` in the folder `parent_fd`, with all that it holds. Follows no link. */
void folder_remove(int parent_fd, const char *name);

/* Writes everything, waiting even where someone made `fd` non-blocking. Sets errno on failure. */
bool fd_write_all(int fd, const void *data, size_t size);

/* Closes `*fd` unless it is -1, and sets it to -1. */
void fd_close(int *fd);

/* Whether that many more descriptors could be opened now. Sets errno. */
bool fd_can_open(size_t count);

/* Makes room for that many descriptors at once. With threads, each doubling of the kernel's table
 * stalls for milliseconds. */
void fd_table_grow(size_t count);

#endif
