/* ortectl query: PBS's resource queries, answered here or by a node's daemon. */
#include "orted/sensor/query.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/json.h"
#include "opal/util/text.h"
#include "orted/tools/ctl/commands.h"
#include "orted/tools/ctl/roots.h"

static json_t *json_of_answer(const char *query, const struct query_answer *answer)
{
    json_t *json = json_pack("{so}", "query", json_of_text(query));
    json_object_set_new(json, answer->is_error ? "message" : "value", json_of_text(answer->text));
    if (answer->is_error)
        json_object_set_new(json, "error", json_stringn(answer->text, strcspn(answer->text, ":")));
    return json;
}

static void print_json(const struct strv *queries, const struct census_node *node)
{
    json_t *answers = json_array();
    for (size_t i = 0; i < queries->count; i++)
        json_array_append_new(answers, json_of_answer(queries->items[i], &node->answers[i]));
    json_print(stdout, json_pack("{so so}", "host", json_of_text(node->name), "answers", answers));
}

/* Only errors quote the user, and only answers can be long. */
static void print_line(const struct query_answer *answer)
{
    char line[sizeof(struct error)];
    if (answer->is_error)
        printf("? %s\n", text_printable(line, sizeof line, answer->text));
    else
        puts(answer->text);
}

static bool show(const struct invocation *call, const struct census_node *node, struct error *err)
{
    size_t count = call->words.count, failed = 0;
    if (node->answer_count != count)
        return error_set(err, "node %s is %s", node->name, node->is_lost ? "lost" : "silent");
    for (size_t i = 0; i < count; i++) {
        failed += node->answers[i].is_error;
        if (!call->as_json)
            print_line(&node->answers[i]);
    }
    if (call->as_json)
        print_json(&call->words, node);
    return !failed || error_set(err, "%zu of %zu queries failed", failed, count);
}

static bool answer_here(const struct invocation *call, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct query_factors factors = query_factors_of(host);
    struct census_node node = {.name = xstrdup(host),
                               .answers = xcalloc(call->words.count, sizeof *node.answers)};
    for (; node.answer_count < call->words.count; node.answer_count++)
        node.answers[node.answer_count] = query_run(call->words.items[node.answer_count], &factors);
    bool ok = show(call, &node, err);
    dss_free_record(&census_node_record, &node);
    return ok;
}

bool command_query(const struct invocation *call, struct error *err)
{
    if (call->words.count == 0)
        return error_set(err, "query needs one or more queries, such as loadave or 'resi[proc=7]'");
    if (!call->host)
        return call->pid
                   ? error_set(err, "--pid needs --host; a process is named as in 'cput[proc=%u]'",
                               call->pid)
                   : answer_here(call, err);
    struct msg_ask ask = {.probe.queries = call->words, .host = (char *)call->host};
    struct msg_census census = {0};
    bool ok = roots_ask_one(call->pid, &ask, &census, err) && show(call, census.nodes, err);
    message_free(MSG_CENSUS, &census);
    return ok;
}
