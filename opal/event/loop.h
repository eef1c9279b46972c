/* The process's one event loop. Only the main thread may call these. */
#ifndef OPAL_EVENT_LOOP_H
#define OPAL_EVENT_LOOP_H

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

/* Calls a function when its descriptor is ready, or its time has come. */
struct watch;
typedef void watch_fn(void *arg);

/* Runs until loop_stop. */
void loop_run(void);
void loop_stop(void);

/* So that forked children each get a loop of their own. No watch may exist. */
void loop_discard(void);

/* Seconds on a clock that never jumps. */
double loop_now(void);

/* All start disabled. A watch does not own its descriptor. */
struct watch *watch_readable(int fd, watch_fn *fn, void *arg);
struct watch *watch_writable(int fd, watch_fn *fn, void *arg);
struct watch *watch_timer(watch_fn *fn, void *arg);

/* Accepts NULL, and may be called from the watch's own function. */
void watch_destroy(struct watch *watch);

/* Starts or stops watching the descriptor. Disabling also cancels a timer. */
void watch_enable(struct watch *watch, bool enabled);
bool watch_is_pending(const struct watch *watch);

/* Calls the function once after `seconds`, in place of any earlier time. With 0, the loop first
 * serves the descriptors that are ready. */
void watch_after(struct watch *watch, double seconds);

/* Calls the function as soon as the current callback has returned. */
void watch_trigger(struct watch *watch);

/* Blocks `signals`, and hands each one that arrives to `fn`. Call it once, before any thread. */
typedef void signal_fn(void *arg, const struct signalfd_siginfo *info);
void loop_catch_signals(const sigset_t *signals, signal_fn *fn, void *arg);

#endif
