/* The names of events and of their fields, which docs/events.md lists. Logs are kept for years, so
 * a name may be added, but never changed or removed. */
#ifndef PLUGINS_EVENT_FIELDS_H
#define PLUGINS_EVENT_FIELDS_H

#include "opal/util/json.h"
#include "orted/event.h"

/* A new JSON object, or NULL for a type of event that has no name here. */
json_t *fields_of_event(const struct orted_event *event);

#endif
