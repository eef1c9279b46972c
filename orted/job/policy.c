#include "orted/job/policy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/text.h"

#define MAX_COUNT 65535
#define OBJECTS "hwthread, core, l1cache, l2cache, l3cache, numa, package"

struct parser {
    struct policy *policy;
    bool has_mapping, has_binding, has_order, wants_cores;
};

static bool is(const char *word, const char *name)
{
    return strcasecmp(word, name) == 0;
}

/* The text after "name=", or NULL. */
static const char *value_of(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(word, name, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

static bool read_count(const char *text, uint32_t *count, struct error *err)
{
    return text_to_number(text, 1, MAX_COUNT, count) ||
           error_set(err, "\"%s\" is not a number from 1 to %d", text, MAX_COUNT);
}

static bool set_text(char **field, const char *text)
{
    free(*field);
    *field = xstrdup(text);
    return true;
}

static bool map_qualifier(struct parser *parser, const char *word, struct error *err)
{
    struct policy *policy = parser->policy;
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {{"span", &policy->spans},
                 {"hwtcpus", &policy->counts_hwthreads},
                 {"corecpus", &parser->wants_cores},
                 {"nolocal", &policy->no_local},
                 {"oversubscribe", &policy->oversubscribes},
                 {"nooversubscribe", &policy->never_oversubscribes},
                 {"ordered", &policy->is_ordered}};
    for (size_t i = 0; i < ARRAY_LEN(flags); i++)
        if (is(word, flags[i].name))
            return *flags[i].flag = true;
    if (value_of(word, "pe"))
        return read_count(value_of(word, "pe"), &policy->units_per_rank, err);
    if (value_of(word, "pe-list"))
        return set_text(&policy->cpu_set, value_of(word, "pe-list"));
    if (value_of(word, "file") && (is(policy->mapper, "seq") || is(policy->mapper, "rankfile")))
        return set_text(&policy->file, value_of(word, "file"));
    return error_set(err,
                     "\"%s\" is none of slot, node, seq, ppr:N:object, " OBJECTS
                     ", nor of PE=n, SPAN, HWTCPUS, NOLOCAL and OVERSUBSCRIBE after a ':'",
                     word);
}

/* mpirun 4 separates qualifiers by commas, which a list or a file's name may hold too. */
static bool map_qualifiers(struct parser *parser, const char *text, struct error *err)
{
    struct strv words = {0};
    strv_split(&words, text, value_of(text, "pe-list") || value_of(text, "file") ? "" : ",");
    bool ok = true;
    for (size_t i = 0; i < words.count && ok; i++)
        ok = map_qualifier(parser, words.items[i], err);
    strv_clear(&words);
    return ok;
}

static bool map_per_resource(struct policy *policy, const struct strv *words, struct error *err)
{
    uint32_t count;
    if (words->count < 3 || !level_parse(words->items[2], &policy->map_level))
        return error_set(err, "ppr needs a count and an object, as in ppr:2:package");
    if (!read_count(words->items[1], &count, err))
        return false;
    if (policy->map_level == LEVEL_NODE) {
        policy->per_node = count;
    } else {
        policy->mapper = "ppr";
        policy->per_object = count;
    }
    return true;
}

static bool read_map_by(struct parser *parser, const struct strv *words, struct error *err)
{
    struct policy *policy = parser->policy;
    const char *word = words->items[0];
    enum level level;
    size_t used = 1;
    if (is(word, "ppr")) {
        if (!map_per_resource(policy, words, err))
            return false;
        used = 3;
    } else if (is(word, "seq") || is(word, "rankfile")) {
        policy->mapper = is(word, "seq") ? "seq" : "rankfile";
    } else if (level_parse(word, &level)) {
        policy->map_level = level;
        policy->by_node = is(word, "node");
    } else if (!is(word, "slot")) {
        used = 0;
    }
    parser->has_mapping = used > 0;
    for (; used < words->count; used++)
        if (!map_qualifiers(parser, words->items[used], err))
            return false;
    return true;
}

static bool bind_qualifier(struct policy *policy, const char *word, struct error *err)
{
    if (is(word, "overload-allowed") || is(word, "overload"))
        return policy->may_overload = true;
    if (is(word, "if-supported"))
        return policy->may_stay_unbound = true;
    if (is(word, "ordered"))
        return policy->is_ordered = true;
    if (is(word, "no-overload"))
        return true;
    if (policy->bind_level >= LEVEL_CORE && text_to_number(word, 1, MAX_COUNT, &(uint32_t){0}))
        return read_count(word, &policy->units_per_rank, err);
    return error_set(err,
                     "\"%s\" is none of none, " OBJECTS ", nor overload-allowed or "
                     "if-supported after a ':'",
                     word);
}

static bool read_bind_to(struct parser *parser, const struct strv *words, struct error *err)
{
    struct policy *policy = parser->policy;
    const char *word = words->items[0];
    enum level level;
    size_t used = 1;
    if (is(word, "none")) {
        policy->binding = BIND_NONE;
    } else if (level_parse(word, &level)) {
        policy->binding = BIND_OBJECT;
        policy->bind_level = level;
    } else if (!is(word, "cpu-list") && !is(word, "cpulist")) {
        used = 0;
    }
    parser->has_binding = used > 0;
    for (; used < words->count; used++)
        if (!bind_qualifier(policy, words->items[used], err))
            return false;
    return true;
}

static bool read_rank_by(struct parser *parser, const struct strv *words, struct error *err)
{
    static const char *const names[] = {[ORDER_MAPPED] = "slot",
                                        [ORDER_NODE] = "node",
                                        [ORDER_FILL] = "fill",
                                        [ORDER_SPAN] = "span"};
    struct policy *policy = parser->policy;
    parser->has_order = true;
    for (size_t i = 0; i < words->count; i++) {
        enum order order = 0;
        while (order < ARRAY_LEN(names) && !(names[order] && is(words->items[i], names[order])))
            order++;
        bool is_object = order == ARRAY_LEN(names);
        if (is_object && (i > 0 || !level_parse(words->items[i], &policy->order_level)))
            return error_set(err, "\"%s\" is none of slot, node, fill, span, " OBJECTS,
                             words->items[i]);
        policy->order = is_object ? ORDER_CYCLE : order;
    }
    return true;
}

typedef bool reader_fn(struct parser *parser, const struct strv *words, struct error *err);

static bool read_option(struct parser *parser, const char *option, const char *text,
                        const char *separators, reader_fn *read, struct error *err)
{
    struct strv words = {0};
    strv_split(&words, text ? text : "", separators);
    bool ok = words.count == 0 || read(parser, &words, err) ||
              error_set(err, "%s %s: %s", option, text, err->text);
    strv_clear(&words);
    return ok;
}

/* Sets `index` to the word's place among the `choices`; to 0 if there is no word. */
static bool read_choice(const char *option, const char *word, const char *const choices[2],
                        unsigned *index, struct error *err)
{
    *index = !word ? 0 : is(word, choices[0]) ? 1 : 2;
    return *index < 2 || is(word, choices[1]) ||
           error_set(err, "%s %s: it is %s or %s", option, word, choices[0], choices[1]);
}

static uint32_t count_threads(const struct job_spec *spec, const struct app *app)
{
    const char *text = job_spec_getenv(spec, app, "OMP_NUM_THREADS");
    long threads = text ? strtol(text, NULL, 10) : 1;
    return threads >= 1 && threads <= MAX_COUNT ? (uint32_t)threads : 1;
}

static void settle_binding(const struct parser *parser, enum dialect dialect)
{
    struct policy *policy = parser->policy;
    if (policy->map_level == LEVEL_HWTHREAD || policy->bind_level == LEVEL_HWTHREAD)
        policy->counts_hwthreads = true;
    if (parser->wants_cores)
        policy->counts_hwthreads = policy->map_level == LEVEL_HWTHREAD;
    enum level unit = policy->counts_hwthreads ? LEVEL_HWTHREAD : LEVEL_CORE;
    policy->is_map_level_implied = !parser->has_mapping && policy->binding == BIND_OBJECT;
    if (policy->is_map_level_implied)
        policy->map_level = policy->bind_level;
    if (policy->is_ordered && !policy->units_per_rank)
        policy->units_per_rank = 1;
    if (policy->units_per_rank > 1 && policy->map_level >= unit && !policy->per_object)
        policy->map_level = LEVEL_NODE;
    if (policy->units_per_rank && (policy->binding == BIND_SHARE ||
                                   (policy->binding == BIND_OBJECT && policy->bind_level >= unit)))
        policy->binding = BIND_UNITS;
    if (dialect == DIALECT_HYDRA && !parser->has_binding && policy->binding == BIND_SHARE &&
        policy->map_level == LEVEL_NODE && !policy->gpus_per_rank && !policy->file)
        policy->binding = BIND_NONE;
    if (!policy->units_per_rank)
        policy->units_per_rank = 1;
}

static enum order default_order(const struct policy *policy, enum dialect dialect)
{
    if (policy->by_node)
        return ORDER_NODE;
    if (policy->spans)
        return ORDER_SPAN;
    if (dialect == DIALECT_MPIRUN || dialect == DIALECT_HYDRA)
        return ORDER_MAPPED;
    return policy->map_level == LEVEL_NODE || policy_follows_gpus(policy) ? ORDER_MAPPED
                                                                          : ORDER_FILL;
}

static void settle(const struct parser *parser, enum dialect dialect)
{
    struct policy *policy = parser->policy;
    policy->wraps = dialect == DIALECT_HYDRA;
    policy->oversubscribes =
        (policy->oversubscribes || policy->wraps) && !policy->never_oversubscribes;
    policy->may_overload |= policy->oversubscribes;
    settle_binding(parser, dialect);

    if (!parser->has_order)
        policy->order = default_order(policy, dialect);
    if (policy->order_level == LEVEL_NODE)
        policy->order_level = policy->map_level;
}

static bool parse(const struct job_spec *spec, const struct app *app, struct policy *policy,
                  struct error *err)
{
    static const char *const kinds[] = {"performance", "efficiency"};
    static const char *const gpu_modes[] = {"hide", "hint"};
    const struct wishes *wishes = &app->wishes;
    *policy = (struct policy){.app = app,
                              .mapper = wishes->rankfile ? "rankfile" : "round_robin",
                              .file = xstrdup(wishes->rankfile),
                              .per_node = wishes->per_node,
                              .no_local = wishes->no_local,
                              .oversubscribes = spec->oversubscribe,
                              .units_per_rank = wishes->cpus_per_rank,
                              .counts_hwthreads = wishes->use_hwthreads,
                              .cpu_set = xstrdup(wishes->cpu_set),
                              .threads = count_threads(spec, app),
                              .gpus_per_rank = wishes->gpus_per_rank};
    struct parser parser = {.policy = policy};
    unsigned kind, gpu_mode;
    if (!read_option(&parser, "--map-by", wishes->map_by, ":", read_map_by, err) ||
        !read_option(&parser, "--bind-to", wishes->bind_to, ":,", read_bind_to, err) ||
        !read_option(&parser, "--rank-by", wishes->rank_by, ":", read_rank_by, err) ||
        !read_choice("--cpu-kind", wishes->cpu_kind, kinds, &kind, err) ||
        !read_choice("--gpu-mode", wishes->gpu_mode, gpu_modes, &gpu_mode, err))
        return false;
    policy->cpu_kind = (enum cpu_kind)kind;
    policy->hides_gpus = gpu_mode < 2;
    bool is_listed = is(policy->mapper, "rankfile") || is(policy->mapper, "seq");
    if (wishes->rankfile &&
        (!is(policy->mapper, "rankfile") || policy->by_node || policy->map_level))
        return error_set(err, "--rankfile and --map-by %s both place the ranks", wishes->map_by);
    if (is_listed && (parser.has_order || policy->per_node))
        return error_set(err, "%s gives every rank's host, so it takes no --rank-by or -N",
                         policy->mapper);
    settle(&parser, spec->dialect);
    return true;
}

struct policy *policies_parse(const struct job_spec *spec, struct error *err)
{
    struct policy *policies = xcalloc(spec->app_count, sizeof *policies);
    for (size_t i = 0; i < spec->app_count; i++) {
        if (!parse(spec, &spec->apps[i], &policies[i], err)) {
            policies_free(policies, spec->app_count);
            return NULL;
        }
    }
    return policies;
}

void policies_free(struct policy *policies, size_t count)
{
    for (size_t i = 0; policies && i < count; i++) {
        free(policies[i].file);
        free(policies[i].cpu_set);
    }
    free(policies);
}

bool policy_is_plain(const struct policy *policy)
{
    return (policy->binding == BIND_SHARE || policy->binding == BIND_NONE) &&
           policy->map_level == LEVEL_NODE && policy->order_level == LEVEL_NODE &&
           policy->units_per_rank == 1 && !policy->cpu_set && policy->cpu_kind == KIND_ANY &&
           !policy->gpus_per_rank;
}

bool policy_needs_free_cpus(const struct policy *policy)
{
    return (policy->binding == BIND_OBJECT || policy->binding == BIND_UNITS) &&
           !policy->may_overload && !policy->may_stay_unbound;
}

bool policy_follows_gpus(const struct policy *policy)
{
    return policy->gpus_per_rank &&
           (policy->map_level == LEVEL_NODE || policy->is_map_level_implied);
}

const char *policy_units(const struct policy *policy)
{
    return policy->counts_hwthreads ? "hardware threads" : "cores";
}
