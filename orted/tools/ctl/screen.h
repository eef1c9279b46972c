/* The terminal of `ortectl top`: what it shows of a snapshot, and what its keys do. */
#ifndef ORTED_TOOLS_CTL_SCREEN_H
#define ORTED_TOOLS_CTL_SCREEN_H

#include "opal/util/error.h"
#include "opal/util/json.h"

struct screen {
    void *terminal;
    const struct order *order;
    bool is_reversed, shows_threads;
    long first; /* of the rows in sight */
};

/* Takes over the terminal until screen_close. */
bool screen_open(struct screen *screen, struct error *err);
void screen_close(struct screen *screen);

void screen_draw(struct screen *screen, const json_t *snapshot);

/* Obeys the keys that wait. Returns false if the user has left. */
bool screen_read_keys(struct screen *screen);

/* Call on SIGWINCH. */
void screen_resize(void);

#endif
