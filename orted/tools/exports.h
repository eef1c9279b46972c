/* The options that shape the ranks' environment. */
#ifndef ORTED_TOOLS_EXPORTS_H
#define ORTED_TOOLS_EXPORTS_H

#include "orted/tools/parser.h"

/* Adds NAME=VALUE to `env`; or our own value of NAME, or of all that match NAME*. */
bool export_into(struct strv *env, const char *text, struct error *err);

/* -x; then -env and -genv, which take NAME=VALUE or two words. */
option_fn export_variable, export_to_program, export_to_job;

/* -envlist and -genvlist. The option's own text is the list of a flag, and "*" is all. */
option_fn export_only_to_program, export_only_to_job;

option_fn export_path, export_prefix;

/* Gives `app` its variables, from its own options and those of the job. */
void exports_finish(const struct parser *parser, const struct draft *draft, struct app *app);

#endif
