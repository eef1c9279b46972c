#include "opal/util/words.h"

#include <ctype.h>

#include "opal/util/bytebuf.h"

static bool escapes(const char *backslash, char quote)
{
    return *backslash == '\\' && backslash[1] &&
           (!quote || (quote == '"' && strchr("\"\\$`", backslash[1])));
}

/* Returns the quote that is still open, or 0. */
static char read_word(const char **text, struct bytebuf *word)
{
    char quote = 0;
    const char *c = *text;
    for (; *c && (quote || !isspace((unsigned char)*c)); c++) {
        if (escapes(c, quote))
            bytebuf_add(word, ++c, 1);
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else
            bytebuf_add(word, c, 1);
    }
    bytebuf_add(word, "", 1);
    *text = c;
    return quote;
}

bool words_split(struct strv *words, const char *text)
{
    char open_quote = 0;
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        struct bytebuf word = {0};
        open_quote = read_word(&text, &word);
        strv_take(words, (char *)word.data);
    }
    return !open_quote;
}

/* The shells disagree on what quotes do to '!' and '\', but not on a backslash outside them. */
char *words_quote(const char *word)
{
    struct bytebuf quoted = {0};
    if (!*word)
        bytebuf_add(&quoted, "''", 2);
    for (const char *c = word; *c; c++) {
        bool is_plain = isalnum((unsigned char)*c) || (*c & 0x80) || strchr("/._-+,:@=", *c);
        if (!is_plain)
            bytebuf_add(&quoted, *c == '\n' ? "'" : "\\", 1);
        bytebuf_add(&quoted, c, 1);
        if (*c == '\n')
            bytebuf_add(&quoted, "'", 1);
    }
    bytebuf_add(&quoted, "", 1);
    return (char *)quoted.data;
}
