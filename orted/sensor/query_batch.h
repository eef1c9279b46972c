/* Answers queries on threads of their own, so that a hung file system does not stop the loop. */
#ifndef ORTED_SENSOR_QUERY_BATCH_H
#define ORTED_SENSOR_QUERY_BATCH_H

#include "orted/sensor/query.h"

/* It takes over the answers, which are in the order of the queries. */
typedef void query_batch_fn(void *arg, struct query_answer *answers, size_t count);

/* The loop calls `fn` once, within `patience` seconds. What is unanswered by then has failed. */
void query_batch_start(const struct strv *queries, struct query_factors factors, double patience,
                       query_batch_fn *fn, void *arg);

#endif
