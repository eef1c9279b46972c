/* PMIx queries. The library does not say who asks, so a query names its job. */
#include <stdlib.h>
#include <string.h>

#include "orted/pmi/pmix/library.h"

struct question {
    struct inquiry *inquiry;
    const struct topic *topic;
    char *job_name;
};

struct inquiry {
    struct question *questions;
    size_t question_count, open;
    pmix_info_t *answers;
    size_t answer_count;
    pmix_status_t failure;
    pmix_info_cbfunc_t done;
    void *library_arg;
};

static void inquiry_destroy(void *arg)
{
    struct inquiry *inquiry = arg;
    for (size_t i = 0; i < inquiry->answer_count; i++)
        PMIx_Value_destruct(&inquiry->answers[i].value);
    for (size_t i = 0; i < inquiry->question_count; i++)
        free(inquiry->questions[i].job_name);
    free(inquiry->questions);
    free(inquiry->answers);
    free(inquiry);
}

static void finish(pmix_status_t unused, void *arg)
{
    struct inquiry *inquiry = arg;
    pmix_status_t status = PMIX_SUCCESS;
    if (inquiry->answer_count < inquiry->question_count)
        status = inquiry->answer_count ? PMIX_ERR_PARTIAL_SUCCESS : inquiry->failure;
    inquiry->done(status, inquiry->answer_count ? inquiry->answers : NULL, inquiry->answer_count,
                  inquiry->library_arg, inquiry_destroy, inquiry);
}

static void close_one(struct inquiry *inquiry)
{
    if (--inquiry->open == 0)
        run_on_library_thread(finish, inquiry);
}

static void on_census(void *arg, enum request_end end, void *answer)
{
    const struct question *question = arg;
    const struct topic *topic = question->topic;
    const struct msg_census *census = answer;
    struct inquiry *inquiry = question->inquiry;
    if (end != REQUEST_ANSWERED) {
        inquiry->failure = request_status(end);
    } else if (topic->wants && census->job_count == 0) {
        inquiry->failure = PMIX_ERR_NOT_FOUND;
    } else {
        pmix_info_t *info = &inquiry->answers[inquiry->answer_count++];
        PMIX_LOAD_KEY(info->key, topic->key);
        topic->answer(census, &info->value);
    }
    close_one(inquiry);
}

static void add_name(void *arg, const struct services *services)
{
    strv_add(arg, services->job->plan.name);
}

/* A query about a job need not name it if this node knows only one. */
static void ask(struct question *question)
{
    const struct topic *topic = question->topic;
    struct msg_ask request = {.probe.wants = topic->wants};
    struct strv names = {0};
    host_each_job(add_name, &names);
    if (topic->wants)
        request.job_name =
            !question->job_name && names.count == 1 ? names.items[0] : question->job_name;
    if (topic->wants && !request.job_name) {
        question->inquiry->failure = PMIX_ERR_BAD_PARAM;
    } else {
        question->inquiry->open++;
        if (topic->is_local)
            on_census(question, REQUEST_ANSWERED, &(struct msg_census){0});
        else
            host_ask_root(&request, on_census, question);
    }
    strv_clear(&names);
}

static void serve(void *arg)
{
    struct inquiry *inquiry = arg;
    inquiry->answers = xcalloc(inquiry->question_count, sizeof *inquiry->answers);
    for (size_t i = 0; i < inquiry->question_count; i++)
        if (inquiry->questions[i].topic)
            ask(&inquiry->questions[i]);
    close_one(inquiry);
}

static char *job_named_by(const pmix_query_t *query)
{
    const pmix_value_t *name = info_find(query->qualifiers, query->nqual, PMIX_NSPACE);
    const pmix_value_t *proc = info_find(query->qualifiers, query->nqual, PMIX_PROCID);
    if (name && name->type == PMIX_STRING)
        return xstrdup(name->data.string);
    return proc && proc->type == PMIX_PROC ? xstrdup(proc->data.proc->nspace) : NULL;
}

pmix_status_t query_on_query(pmix_proc_t *proc, pmix_query_t *queries, size_t count,
                             pmix_info_cbfunc_t done, void *arg)
{
    struct inquiry *inquiry = xmalloc(sizeof *inquiry);
    *inquiry = (struct inquiry){
        .open = 1, .failure = PMIX_ERR_NOT_SUPPORTED, .done = done, .library_arg = arg};
    for (size_t i = 0; i < count; i++) {
        for (char **key = queries[i].keys; key && *key; key++) {
            inquiry->questions = xreallocarray(inquiry->questions, inquiry->question_count + 1,
                                               sizeof *inquiry->questions);
            inquiry->questions[inquiry->question_count++] =
                (struct question){inquiry, topic_find(*key), job_named_by(&queries[i])};
        }
    }
    host_post(serve, inquiry);
    return PMIX_SUCCESS;
}
