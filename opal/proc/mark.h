/* A number that a process hands down to all its descendants, and that outlasts setsid, exec, an
 * emptied environment and even its death. It says whose an orphan is.
 *
 * It is kept in the soft limit on file locks, which Linux has not enforced since 2.4.25. Where
 * someone has lowered the hard limit, processes go unmarked. */
#ifndef OPAL_PROC_MARK_H
#define OPAL_PROC_MARK_H

#include <stdint.h>
#include <sys/types.h>

/* Returns the first of `count` marks in a row that no other process gives out. */
uint64_t mark_reserve(uint32_t count);
/* It makes one system call, so a child of vfork may call it. */
void mark_self(uint64_t mark);
/* 0 if there is no such process. */
uint64_t mark_of(pid_t pid);

#endif
