/* Reads a job's shared files at the root, on a thread, since their file system may be slow. */
#ifndef ORTED_SHM_LOADER_H
#define ORTED_SHM_LOADER_H

#include "orted/job/spec.h"

/* Comes from the loop. `loaded` counts the bytes of all files, in their order. A file's last byte
 * is counted only when the file is known not to have changed. `failure` is NULL, or the last news.
 */
typedef void loader_fn(void *arg, uint64_t loaded, const char *failure);

/* Writes each of the spec's shares to its descriptor, from the start again after each `wrap_size`
 * bytes. It keeps copies of the shares and the descriptors. */
struct loader *loader_start(const struct job_spec *spec, const int *fds, uint64_t wrap_size,
                            loader_fn *fn, void *arg, struct error *err);
/* It waits whenever it has loaded that much, which is nothing at first. */
void loader_allow(struct loader *loader, uint64_t bytes);
/* Accepts NULL, and may be called from `fn`. */
void loader_destroy(struct loader *loader);

#endif
