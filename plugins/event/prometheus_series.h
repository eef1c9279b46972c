/* Series of numbers, and their text in Prometheus's exposition format.
 * They are kept in groups, such as those of one job, so that a group can go at once. */
#ifndef PLUGINS_EVENT_PROMETHEUS_SERIES_H
#define PLUGINS_EVENT_PROMETHEUS_SERIES_H

#include "opal/util/json.h"

/* A name that ends with "_total" is a counter's, and any other a gauge's. */
struct metric {
    const char *name, *help;
};

/* Takes names and values by turns, then NULL. The caller frees the result. */
__attribute__((sentinel)) char *series_labels(const char *name, ...);

/* A group starts as an empty JSON object. `labels` is "" or comes from series_labels. */
void series_set(json_t *group, struct metric metric, const char *labels, double value);
void series_add(json_t *group, struct metric metric, const char *labels, double amount);
size_t series_count(const json_t *group, struct metric metric);
void series_remove(json_t *group, const char *labels);

/* `groups` is an object whose values are groups. The caller frees the result. */
char *series_text(json_t *groups);

#endif
