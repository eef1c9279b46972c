/* PBS's resource queries about this host, such as "cput[session=7]". */
#ifndef ORTED_SENSOR_QUERY_H
#define ORTED_SENSOR_QUERY_H

#include "orted/proto/inspect.h"

struct query_factors {
    double cput, walltime;
};

/* From the settings. */
struct query_factors query_factors_of(const char *host);

/* Any thread may call it, and it may block. An error's text starts with its kind and a colon.
 * The caller frees the text. */
struct query_answer query_run(const char *text, const struct query_factors *factors);

#endif
