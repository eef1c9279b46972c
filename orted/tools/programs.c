#include "orted/tools/programs.h"

#include <stdlib.h>
#include <string.h>

#include "opal/mca/param.h"
#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "opal/util/words.h"
#include "orted/tools/spellings.h"

#define MISSING_PROGRAM "a program is missing before or after a ':'"

static bool refuse_unknown(const char *typed, const char *name, struct error *err)
{
    char *nearest = spelling_nearest(name);
    if (nearest)
        error_set(err, "there is no option %s; did you mean %s%s?", typed, dashes_before(nearest),
                  nearest);
    else
        error_set(err, "there is no option %s; see prun --help", typed);
    free(nearest);
    return false;
}

/* `value` is what followed a '=', or NULL. */
static bool apply_option(struct parser *parser, const char *typed, const char *value,
                         struct error *err)
{
    const char *name = typed + (typed[1] == '-' ? 2 : 1);
    struct option option;
    if (!spelling_find(name, &option))
        return refuse_unknown(typed, name, err);
    if (spelling_is_refused(&option))
        return error_set(err, "%s is not supported; %s", typed, option.text);
    if (value && !option.argument)
        return error_set(err, "%s takes no value", typed);
    if (!value && option.argument)
        value = parser_next_word(parser);
    if (!value && option.argument)
        return error_set(err, "%s needs a value", typed);
    parser->option = &option;
    bool ok = option.apply(parser, value, err) || error_set(err, "%s: %s", typed, err->text);
    parser->option = NULL;
    return ok;
}

bool programs_read_options(struct parser *parser, struct error *err)
{
    bool ok = true;
    while (ok && *parser->words && **parser->words == '-' && (*parser->words)[1]) {
        const char *word = *parser->words++;
        if (strcmp(word, "--") == 0)
            break;
        size_t length = strcspn(word, "=");
        char *typed = xstrndup(word, length);
        ok = apply_option(parser, typed, word[length] ? word + length + 1 : NULL, err);
        free(typed);
    }
    return ok;
}

/* Stops at the ':' after the program, or at the end. Options alone leave the draft open. */
static bool read_program(struct parser *parser, struct error *err)
{
    if (!programs_read_options(parser, err))
        return false;
    while (*parser->words && strcmp(*parser->words, ":") != 0)
        strv_add(&parser->draft.app.argv, *parser->words++);
    if (parser->draft.app.argv.count)
        parser_end_program(parser);
    return parser->draft_count <= JOB_MAX_APPS ||
           error_set(err, "there are more than the limit of %d programs", JOB_MAX_APPS);
}

struct file_reader {
    struct parser *parser;
    struct bytebuf line; /* joined from those that end with a backslash */
    bool awaits_program;
};

/* A line's end joins programs as ':' does, so one of those beside it adds nothing. */
static bool read_words(struct file_reader *reader, char **words, struct error *err)
{
    struct parser *parser = reader->parser;
    for (parser->words = words; *parser->words;) {
        size_t before = parser->draft_count;
        if (strcmp(*parser->words, ":") == 0) {
            parser->words++;
            if (reader->awaits_program)
                return error_set(err, MISSING_PROGRAM);
        } else if (read_program(parser, err)) {
            reader->awaits_program = parser->draft_count == before;
        } else {
            return false;
        }
    }
    return true;
}

static bool read_line(void *arg, char *line, struct error *err)
{
    struct file_reader *reader = arg;
    size_t length = strlen(line), backslashes = 0;
    while (backslashes < length && line[length - 1 - backslashes] == '\\')
        backslashes++;
    bool goes_on = backslashes % 2;
    bytebuf_add(&reader->line, line, length - goes_on);
    bytebuf_add(&reader->line, goes_on ? " " : "", 1);
    if (goes_on)
        return true;
    struct strv words = {0};
    bool ok = words_split(&words, (const char *)reader->line.data) ||
              error_set(err, "a quote is not closed; a '#' after a space always starts a comment");
    ok = ok && (words.count == 0 || read_words(reader, words.items, err));
    reader->line.size = 0;
    strv_clear(&words);
    return ok;
}

/* The command's own options hold for every program of the file. */
static void make_draft_common(struct parser *parser)
{
    struct draft *own = &parser->draft, *common = &parser->common;
    env_apply(&common->app.env, &own->app.env);
    strv_add_all(&common->app.inherited, &own->app.inherited);
    strv_add_all(&common->hosts, &own->hosts);
    common->app.count = own->app.count;
    common->app.folder = own->app.folder;
    common->app.pset = own->app.pset;
    strv_clear(&own->app.env);
    strv_clear(&own->app.inherited);
    strv_clear(&own->hosts);
    *own = (struct draft){0};
}

static bool read_file(struct parser *parser, struct error *err)
{
    const char *path = parser->app_file;
    if (parser->draft_count > 0 || *parser->words)
        return error_set(err, "%s gives the programs, so the command cannot name one too", path);
    make_draft_common(parser);
    parser->reads_file = true;
    struct file_reader reader = {.parser = parser};
    bool ok = textfile_read(path, read_line, &reader, err);
    if (ok && reader.line.size > 0)
        ok = error_set(err, "%s: its last line ends with a backslash", path);
    else if (ok && reader.awaits_program)
        ok = error_set(err, "%s: its last line has options, but no program", path);
    else if (ok && parser->draft_count == 0)
        ok = error_set(err, "%s names no program", path);
    bytebuf_clear(&reader.line);
    return ok;
}

bool programs_read(struct parser *parser, struct error *err)
{
    do {
        size_t before = parser->draft_count;
        if (!read_program(parser, err))
            return false;
        if (parser->app_file)
            return read_file(parser, err);
        if (parser->draft_count == 0 && !*parser->words && param_was_typed("batch"))
            return true;
        if (parser->draft_count == before)
            return error_set(err, before || *parser->words
                                      ? MISSING_PROGRAM
                                      : "no program was given; see prun --help");
    } while (parser_next_word(parser));
    return true;
}
