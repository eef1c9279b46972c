/* The figures by which ranks are compared: how they spread, and which ranks stand out. */
#ifndef EVENT_REPORT_MEASURES_H
#define EVENT_REPORT_MEASURES_H

#include "plugins/event/report/record.h"

enum measure { WALLTIME, CPUT, MAX_RSS, READ_BYTES, WRITTEN_BYTES, MEASURES };

struct measure_info {
    const char *key;   /* in JSON */
    const char *title; /* for people */
    bool is_time;
};
extern const struct measure_info measures[MEASURES];

/* NAN if it is not known. */
double rank_measure(const struct rank_record *rank, enum measure measure);

/* Over the ranks whose use is known. Without any, all are NAN. */
struct spread {
    double least, median, most, total;
    double lower_median, upper_median; /* they differ for an even count */
};

/* Over the jobs from `first` up to `end`, which may be NULL. */
struct spread spread_of(const struct job_record *first, const struct job_record *end,
                        enum measure measure);

struct outlier_rule {
    const char *key, *title;
    enum measure measure;
    double factor; /* of the median, which the rank must pass: upwards if above 1, else downwards */
    double margin; /* a smaller difference is trivial */
};

struct outlier {
    const struct outlier_rule *rule;
    const struct rank_record *rank;
    double value, median;
};

struct outliers {
    struct outlier *items; /* by rule, and then the farthest first; the caller frees them */
    size_t count;
};

/* A rank is compared with those of its own job. */
struct outliers outliers_find(const struct record *record);

#endif
