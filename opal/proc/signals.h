#ifndef OPAL_PROC_SIGNALS_H
#define OPAL_PROC_SIGNALS_H

#include <signal.h>

/* SIGNALS(SIGINT, SIGTERM) is the sigset_t of those. */
#define SIGNALS(...) signals_from((const int[]){__VA_ARGS__, 0})

static inline sigset_t signals_from(const int *list)
{
    sigset_t signals;
    sigemptyset(&signals);
    for (; *list; list++)
        sigaddset(&signals, *list);
    return signals;
}

#endif
