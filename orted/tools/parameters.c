#include "orted/tools/parameters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "opal/util/words.h"
#include "orted/job/settings.h"
#include "orted/tools/borrowed.h"
#include "orted/tools/exports.h"

static const char *read_value(struct parser *parser, const char *key, struct error *err)
{
    const char *value = *key && !strchr(key, '=') ? parser_next_word(parser) : NULL;
    if (!value)
        error_set(err, "it needs a key and a value, as two words");
    return value;
}

/* A key that nothing here knows may be a plugin's, so it becomes a parameter of ours too. */
static bool set_parameter(struct parser *parser, const char *prefix, const char *key,
                          const char *value, struct error *err)
{
    if (!setting_find(key))
        parser_export(parser, prefix, key, value);
    return borrowed_is_known(key) ? borrowed_set(key, value, PARAM_COMMAND_LINE, err)
                                  : param_set(key, value, PARAM_COMMAND_LINE, setting_check, err);
}

bool parameter_of_open_mpi(struct parser *parser, const char *key, struct error *err)
{
    const char *value = read_value(parser, key, err);
    return value && set_parameter(parser, "OMPI_MCA_", key, value, err);
}

bool parameter_of_prrte(struct parser *parser, const char *key, struct error *err)
{
    const char *value = read_value(parser, key, err);
    if (!value)
        return false;
    if (borrowed_is_known(key) || setting_find(key))
        return set_parameter(parser, "PRTE_MCA_", key, value, err);
    strv_take(&parser->notes, xasprintf("--prtemca %s has no effect on this launcher", key));
    return true;
}

bool parameter_of_pmix(struct parser *parser, const char *key, struct error *err)
{
    const char *value = read_value(parser, key, err);
    if (value)
        parser_export(parser, "PMIX_MCA_", key, value);
    return value != NULL;
}

bool parameter_by_option(struct parser *parser, const char *value, struct error *err)
{
    return borrowed_set(parser->option->text, value, PARAM_COMMAND_LINE, err);
}

struct reader {
    struct parser *parser;
    bool is_tuning; /* else only the launcher's parameters matter: the library reads the rest */
    size_t given;   /* how many of the parser's `named` come from before the file, and win */
};

static bool take(const struct reader *reader, const char *key, const char *value, struct error *err)
{
    if (!reader->is_tuning)
        return borrowed_set(key, value, PARAM_USER_FILE, err);
    char *variable = xasprintf("OMPI_MCA_%s", key);
    bool is_given =
        strv_contains(&(struct strv){reader->parser->named.items, reader->given}, variable);
    free(variable);
    return is_given || set_parameter(reader->parser, "OMPI_MCA_", key, value, err);
}

static bool read_options(const struct reader *reader, const char *line, struct error *err)
{
    struct strv words = {0};
    bool ok = words_split(&words, line) || error_set(err, "a quote is not closed");
    for (size_t i = 0; i < words.count && ok; i += 2) {
        char **word = words.items + i;
        if (names_include("-mca --mca", *word) && i + 2 < words.count) {
            ok = take(reader, word[1], word[2], err);
            i++;
        } else if (names_include("-x --x", *word) && i + 1 < words.count) {
            ok = !reader->is_tuning || export_into(&reader->parser->common.app.env, word[1], err);
        } else {
            ok = error_set(err, "expected --mca KEY VALUE or -x NAME, not \"%s\"", *word);
        }
    }
    strv_clear(&words);
    return ok;
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool read_line(void *arg, char *line, struct error *err)
{
    const struct reader *reader = arg;
    char *equals = strchr(line, '=');
    if (*line == '-')
        return read_options(reader, line, err);
    if (!equals || equals == line)
        return !reader->is_tuning || error_set(err, "expected name = value, not \"%s\"", line);
    *equals = '\0';
    return take(reader, text_trim(line), unquote(text_trim(equals + 1)), err);
}

bool parameters_from_files(struct parser *parser, const char *value, struct error *err)
{
    struct reader reader = {parser, .is_tuning = true, .given = parser->named.count};
    struct strv paths = {0};
    strv_split(&paths, value, ",");
    bool ok = paths.count > 0 || error_set(err, "it needs the name of a file");
    for (size_t i = 0; i < paths.count && ok; i++)
        ok = textfile_read(paths.items[i], read_line, &reader, err);
    strv_clear(&paths);
    return ok;
}

void parameters_read_home(struct parser *parser)
{
    static const char *const files[] = {".openmpi/mca-params.conf", ".prte/mca-params.conf"};
    const char *home = getenv("HOME");
    for (size_t i = 0; i < ARRAY_LEN(files) && home; i++) {
        struct error err;
        char *path = path_join(home, files[i]);
        if (access(path, R_OK) == 0 &&
            !textfile_read(path, read_line, &(struct reader){.parser = parser}, &err))
            strv_take(&parser->notes, xasprintf("%s; the rest of that file is not used", err.text));
        free(path);
    }
}
