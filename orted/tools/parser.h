/* What the readers of options share: the command as far as it has been read. */
#ifndef ORTED_TOOLS_PARSER_H
#define ORTED_TOOLS_PARSER_H

#include "orted/job/spec.h"

/* One program, with only what its own options said. */
struct draft {
    struct app app;
    struct strv hosts;
    struct strv wishes; /* "setting=value" */
};

struct parser {
    struct job_spec *spec;
    const char *name;            /* that the launcher was run by */
    char **words;                /* those yet to be read; ends with NULL */
    const struct option *option; /* the one being applied */

    struct draft draft;  /* the program being read */
    struct draft common; /* for every program that does not say otherwise */
    struct draft *drafts;
    size_t draft_count;

    struct strv named; /* variables of the job that options have set */
    struct strv notes; /* for stderr, unless it is quiet */
    char *app_file;
    bool reads_file;
    bool has_hostfile;
    bool forbids_oversubscription;
};

/* `value` is NULL for an option that takes none. */
typedef bool option_fn(struct parser *parser, const char *value, struct error *err);

struct option {
    const char *names;    /* separated by spaces */
    const char *argument; /* its name in the help; NULL for a flag */
    option_fn *apply;
    const char *setting; /* these two are for `apply` */
    const char *text;
    const char *help; /* NULL: only the manual has it */
};

/* Whether `word` is among the space-separated `names`. */
bool names_include(const char *names, const char *word);

/* NULL at the end. */
const char *parser_next_word(struct parser *parser);

/* Sets a setting. A wish is that program's alone if it follows a ':', or if it stands in an app
 * file and the command has made it for the whole job. */
bool parser_set(struct parser *parser, const char *setting, const char *value, struct error *err);

/* Sets a variable for every rank. */
void parser_export(struct parser *parser, const char *prefix, const char *name, const char *value);

/* Moves the program being read to `drafts`. */
void parser_end_program(struct parser *parser);
void parser_clear(struct parser *parser);

#endif
