/* Words as a shell separates them, with nothing expanded. */
#ifndef OPAL_UTIL_WORDS_H
#define OPAL_UTIL_WORDS_H

#include "opal/util/strv.h"

/* Adds the words of `text`, in which quotes and backslashes keep white space.
 * Returns false if a quote is not closed. */
bool words_split(struct strv *words, const char *text);

/* The word, quoted where needed so that sh, csh and fish read it unchanged. The caller frees it. */
char *words_quote(const char *word);

#endif
