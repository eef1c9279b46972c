/* Hands every event to the sinks that hear of it. Nothing else in the daemon knows a plugin. */
#ifndef ORTED_SINK_HUB_H
#define ORTED_SINK_HUB_H

#include "orted/event.h"

extern const struct framework event_framework;

/* All zero is one without sinks. */
struct hub {
    struct audience *audiences;
    double last_time;
};

/* The sinks that one party has asked for. The owner sets the first five fields. */
struct audience {
    uint32_t family; /* the job, with those that it spawns, that they hear of; 0: all */
    int out_fd, err_fd;
    /* A sink has failed, for which it `is_vital` if the user has asked for its output. Or, with no
     * text, the last has ended; that comes from the loop, and may leave the hub. */
    void (*on_news)(void *arg, const char *text, bool is_vital);
    void *arg;

    struct listener *listeners;
    bool has_joined, is_closed;
    struct audience *prev, *next;
};

/* Starts the sinks that the settings, as "name=value", ask for. With an `out_fd`, that is one which
 * writes JSON Lines there. */
void hub_join(struct hub *hub, struct audience *audience, const struct strv *settings);
/* Lets its sinks finish. Returns whether there are any to wait for. */
bool hub_close(struct audience *audience);
/* Accepts one that has not joined. Its sinks lose what they have not taken. */
void hub_leave(struct hub *hub, struct audience *audience);

/* Gives the event its time. A `family` of 0 is for an event of a node, which all hear. */
void hub_report(struct hub *hub, uint32_t family, struct orted_event event);

/* HUB_LISTENS, and the sinks' wants; 0 if none would hear. */
#define HUB_LISTENS (1U << 31)
unsigned hub_wants(const struct hub *hub, uint32_t family);

#endif
