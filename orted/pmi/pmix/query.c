/* PMIx queries. The library does not say who asks, so the answers cover all jobs of this node. */
#include <stdlib.h>

#include "orted/pmi/pmix/library.h"

struct inquiry {
    struct strv keys;
    pmix_info_t *answers;
    size_t answer_count;
    pmix_info_cbfunc_t done;
    void *library_arg;
};

static void add_sets(void *arg, const struct services *services)
{
    const struct job_spec *spec = &services->job->plan.spec;
    for (size_t i = 0; i < spec->app_count; i++)
        if (spec->apps[i].pset && !strv_contains(arg, spec->apps[i].pset))
            strv_add(arg, spec->apps[i].pset);
}

static void count_sets(pmix_value_t *value)
{
    struct strv sets = {0};
    host_each_job(add_sets, &sets);
    *value = (pmix_value_t){PMIX_SIZE, {.size = sets.count}};
    strv_clear(&sets);
}

static void name_sets(pmix_value_t *value)
{
    struct strv sets = {0};
    host_each_job(add_sets, &sets);
    *value = (pmix_value_t){PMIX_STRING, {.string = strv_join(&sets, ",")}};
    strv_clear(&sets);
}

static const struct {
    const char *key;
    void (*answer)(pmix_value_t *value);
} questions[] = {
    {PMIX_QUERY_NUM_PSETS, count_sets},
    {PMIX_QUERY_PSET_NAMES, name_sets},
};

static void inquiry_destroy(void *arg)
{
    struct inquiry *inquiry = arg;
    for (size_t i = 0; i < inquiry->answer_count; i++)
        PMIx_Value_destruct(&inquiry->answers[i].value);
    strv_clear(&inquiry->keys);
    free(inquiry->answers);
    free(inquiry);
}

static void finish(pmix_status_t unused, void *arg)
{
    struct inquiry *inquiry = arg;
    pmix_status_t status = PMIX_SUCCESS;
    if (inquiry->answer_count < inquiry->keys.count)
        status = inquiry->answer_count ? PMIX_ERR_PARTIAL_SUCCESS : PMIX_ERR_NOT_SUPPORTED;
    inquiry->done(status, inquiry->answer_count ? inquiry->answers : NULL, inquiry->answer_count,
                  inquiry->library_arg, inquiry_destroy, inquiry);
}

static void serve(void *arg)
{
    struct inquiry *inquiry = arg;
    inquiry->answers = xcalloc(inquiry->keys.count, sizeof *inquiry->answers);
    for (size_t i = 0; i < inquiry->keys.count; i++) {
        for (size_t row = 0; row < ARRAY_LEN(questions); row++) {
            if (strcmp(questions[row].key, inquiry->keys.items[i]) != 0)
                continue;
            pmix_info_t *answer = &inquiry->answers[inquiry->answer_count++];
            PMIX_LOAD_KEY(answer->key, questions[row].key);
            questions[row].answer(&answer->value);
        }
    }
    run_on_library_thread(finish, inquiry);
}

pmix_status_t query_on_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                             pmix_info_cbfunc_t done, void *arg)
{
    struct inquiry *inquiry = xmalloc(sizeof *inquiry);
    *inquiry = (struct inquiry){.done = done, .library_arg = arg};
    for (size_t i = 0; i < count; i++)
        for (char **key = queries[i].keys; key && *key; key++)
            strv_add(&inquiry->keys, *key);
    host_post(serve, inquiry);
    return PMIX_SUCCESS;
}
