/* What each event does to the metrics. They are an object of groups, as series_text takes. */
#ifndef PLUGINS_EVENT_PROMETHEUS_METRICS_H
#define PLUGINS_EVENT_PROMETHEUS_METRICS_H

#include "opal/util/json.h"
#include "orted/event.h"

json_t *metrics_create(void);
void metrics_apply(json_t *metrics, const struct orted_event *event);

#endif
