/* --report-json. People store these, so a field never changes its name or its meaning. */
#include <math.h>
#include <string.h>

#include "opal/util/json.h"
#include "plugins/event/report/formats.h"
#include "plugins/event/report/measures.h"

enum { DOCUMENT_VERSION = 1 };

static const char *const outcome_keys[OUTCOMES] = {
    [RANK_OK] = "ok",     [RANK_FAILED] = "failed",           [RANK_STOPPED] = "stopped",
    [RANK_LOST] = "lost", [RANK_NOT_STARTED] = "not_started",
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *integer_if(bool is_known, json_int_t value)
{
    return is_known ? json_integer(value) : json_null();
}

static json_t *seconds(double value)
{
    return isnan(value) ? json_null() : json_real(round(value * 1e6) / 1e6);
}

static json_t *figure(enum measure measure, double value)
{
    return measures[measure].is_time || isnan(value) ? seconds(value)
                                                     : json_integer(llround(value));
}

static json_t *texts(const struct strv *list)
{
    return json_of_texts(list->items, list->count);
}

static json_t *name_signal(int signal)
{
    const char *name = signal ? sigabbrev_np(signal) : NULL;
    return name ? json_sprintf("SIG%s", name) : json_null();
}

static json_t *describe_rank(const struct rank_record *rank)
{
    json_t *json = json_object();
    put(json, "rank", json_integer(rank->number));
    put(json, "host", json_of_text(rank->host));
    put(json, "pid", integer_if(rank->exit.pid != 0, rank->exit.pid));
    put(json, "exit", integer_if(rank->exit.status >= 0, rank->exit.status));
    for (enum measure measure = 0; measure < MEASURES; measure++)
        put(json, measures[measure].key, figure(measure, rank_measure(rank, measure)));
    put(json, "start", seconds(rank->start));
    put(json, "end", seconds(isnan(rank->start) ? NAN : rank->end));
    put(json, "program", json_integer(rank->exit.program));
    put(json, "cpus", json_of_text(rank->cpus));
    put(json, "outcome", json_string(outcome_keys[rank_outcome(rank)]));
    put(json, "signal", integer_if(rank->exit.signal != 0, rank->exit.signal));
    put(json, "signal_name", name_signal(rank->exit.signal));
    put(json, "out_of_memory", json_boolean(rank->exit.is_out_of_memory));
    put(json, "cause", json_of_text(rank->cause));
    return json;
}

static json_t *describe_limit(const struct job_record *job)
{
    const struct orted_limit_exceeded *limit = &job->limit;
    if (!limit->resource)
        return json_null();
    return json_pack("{so so so so}", "resource", json_of_text(limit->resource), "use",
                     seconds(limit->use), "limit", seconds(limit->limit), "rank",
                     integer_if(limit->rank < job->size, limit->rank));
}

static json_t *describe_job(json_t *json, const struct job_record *job)
{
    put(json, "exit", integer_if(job->end.status >= 0, job->end.status));
    put(json, "walltime", seconds(job->end.walltime));
    put(json, "job", json_integer(job->id));
    put(json, "command", texts(&job->command));
    put(json, "cause", json_of_text(job->cause));
    put(json, "limit_exceeded", describe_limit(job));
    json_t *ranks = json_array();
    FOREACH_RANK (job, rank)
        json_array_append_new(ranks, describe_rank(rank));
    put(json, "ranks", ranks);
    return json;
}

static json_t *describe_spawned(const struct record *record)
{
    json_t *list = json_array();
    for (const struct job_record *job = record->jobs->hh.next; job; job = job->hh.next) {
        json_t *json = json_pack("{so so}", "parent", integer_if(job->parent != 0, job->parent),
                                 "start", seconds(job->start));
        json_array_append_new(list, describe_job(json, job));
    }
    return list;
}

static json_t *describe_spreads(const struct record *record)
{
    json_t *json = json_object();
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct spread spread = spread_of(record->jobs, NULL, measure);
        put(json, measures[measure].key,
            json_pack("{so so so so}", "min", figure(measure, spread.least), "median",
                      figure(measure, spread.median), "max", figure(measure, spread.most), "sum",
                      figure(measure, spread.total)));
    }
    return json;
}

static json_t *describe_outlier(const struct outlier *outlier)
{
    enum measure measure = outlier->rule->measure;
    json_t *json = json_object();
    put(json, "kind", json_string(outlier->rule->key));
    put(json, "job", json_integer(outlier->rank->job->id));
    put(json, "rank", json_integer(outlier->rank->number));
    put(json, "field", json_string(measures[measure].key));
    put(json, "typical", figure(measure, outlier->median));
    return json;
}

static json_t *describe_outliers(const struct record *record)
{
    json_t *list = json_array();
    struct outliers outliers = outliers_find(record);
    for (size_t i = 0; i < outliers.count; i++)
        json_array_append_new(list, describe_outlier(&outliers.items[i]));
    free(outliers.items);
    return list;
}

json_t *document_create(const struct record *record)
{
    json_t *json = describe_job(json_pack("{si}", "version", DOCUMENT_VERSION), record->jobs);
    put(json, "start_time", json_real(round(record->epoch * 1e3) / 1e3));
    put(json, "hosts", texts(&record->hosts));
    put(json, "lost_hosts", texts(&record->lost_hosts));
    put(json, "spawned_jobs", describe_spawned(record));
    put(json, "spread", describe_spreads(record));
    put(json, "outliers", describe_outliers(record));
    put(json, "dropped_events", json_integer((json_int_t)record->dropped_events));
    return json;
}

void document_print(FILE *out, const struct record *record)
{
    json_t *json = document_create(record);
    json_dumpf(json, out, DOCUMENT_DIGITS);
    putc('\n', out);
    json_decref(json);
}
