#include "orted/sensor/query.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "opal/util/text.h"
#include "orted/job/settings.h"
#include "orted/sensor/query_parts.h"

#define MAX_BLOCKED 64 /* a hung file system keeps each thread that touches it */
#define BIT(key) (1U << KEY_##key)

static const char *const keys[KEY_COUNT] = {
    [KEY_PROC] = "proc=", [KEY_SESSION] = "session=", [KEY_FILE] = "file=", [KEY_FS] = "fs=",
    [KEY_TYPE] = "type=", [KEY_DIR] = "dir=",         [KEY_USER] = "user="};

struct signature {
    unsigned keys;
    int count; /* how many of them it takes */
    const char *text;
};
static const struct signature nothing = {0, 0, "no parameter"},
                              processes = {BIT(PROC) | BIT(SESSION), 1, "either proc or session"},
                              session = {BIT(SESSION), 1, "session"},
                              path = {BIT(FILE) | BIT(FS), 1, "either file or fs"},
                              quota = {BIT(TYPE) | BIT(DIR) | BIT(USER), 3, "type, dir and user"};

static const struct row {
    const char *name;
    query_fn *answer;
    const struct signature *takes;
    bool may_block;
} rows[] = {
    {"cput", query_cput, &processes, false},
    {"mem", query_mem, &processes, false},
    {"resi", query_resi, &processes, false},
    {"walltime", query_walltime, &processes, false},
    {"pids", query_pids, &session, false},
    {"sessions", query_sessions, &nothing, false},
    {"nsessions", query_nsessions, &nothing, false},
    {"nusers", query_nusers, &nothing, false},
    {"ncpus", query_ncpus, &nothing, false},
    {"physmem", query_physmem, &nothing, false},
    {"totmem", query_totmem, &nothing, false},
    {"availmem", query_availmem, &nothing, false},
    {"loadave", query_loadave, &nothing, false},
    {"idletime", query_idletime, &nothing, false},
    {"size", query_size, &path, true},
    {"quota", query_quota, &quota, true},
};

char *query_format_size(uint64_t bytes)
{
    return xasprintf("%" PRIu64 "kb", bytes >> 10);
}

char *query_fail_at(const char *name, struct error *err)
{
    error_errno(err, "%s%s", errno == ENOENT || errno == ENOTDIR ? QUERY_ABSENT : QUERY_FAILED,
                name);
    return NULL;
}

/* KEY_COUNT if `text` starts with none. */
static unsigned key_at(const char *text)
{
    unsigned key = 0;
    while (key < KEY_COUNT && !text_starts_with(text, keys[key]))
        key++;
    return key;
}

/* Ends the first qualifier, and returns the next or NULL. A path may hold commas and brackets, so
 * they part qualifiers only before a key. */
static char *cut_qualifier(char *text)
{
    for (; *text; text++) {
        size_t gap = *text == ',' ? 1 : text_starts_with(text, "][") ? 2 : 0;
        if (gap && key_at(text + gap) < KEY_COUNT) {
            *text = '\0';
            return text + gap;
        }
    }
    return NULL;
}

/* `text` is what follows the first bracket, or NULL. */
static bool parse_qualifiers(const struct row *row, char *text, struct query *query,
                             struct error *err)
{
    char *end = text ? strrchr(text, ']') : NULL;
    if (text && (!end || end[1]))
        return error_set(err, QUERY_BAD "write it as %s[KEY=VALUE]", row->name);
    if (end)
        *end = '\0';
    int count = 0;
    for (char *next; text && *text; text = next) {
        next = cut_qualifier(text);
        unsigned key = key_at(text);
        if (key == KEY_COUNT || !(row->takes->keys >> key & 1) || query->values[key] ||
            count++ == row->takes->count)
            return error_set(err, QUERY_BAD "%s takes %s, not \"%s\"", row->name, row->takes->text,
                             text);
        query->values[key] = text + strlen(keys[key]);
    }
    return count == row->takes->count ||
           error_set(err, QUERY_MISSING "%s needs %s", row->name, row->takes->text);
}

static char *run_row(const struct row *row, const struct query *query, struct error *err)
{
    static atomic_int blocked;
    char *answer = NULL;
    if (atomic_fetch_add(&blocked, row->may_block) >= MAX_BLOCKED && row->may_block)
        error_set(err, QUERY_FAILED "too many earlier queries still wait for a file system");
    else
        answer = row->answer(query, err);
    atomic_fetch_sub(&blocked, row->may_block);
    return answer;
}

static char *run_text(char *text, struct query *query, struct error *err)
{
    const char *name = strsep(&text, "[");
    for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++)
        if (strcmp(row->name, name) == 0)
            return parse_qualifiers(row, text, query, err) ? run_row(row, query, err) : NULL;
    error_set(err, "unknown query: %s", name);
    return NULL;
}

struct query_factors query_factors_of(const char *host)
{
    return (struct query_factors){setting_factor("cputmult", host),
                                  setting_factor("wallmult", host)};
}

struct query_answer query_run(const char *text, const struct query_factors *factors)
{
    struct error err;
    char *copy = xstrdup(text);
    char *answer = run_text(copy, &(struct query){.factors = *factors}, &err);
    free(copy);
    return (struct query_answer){answer ? answer : xstrdup(err.text), !answer};
}
