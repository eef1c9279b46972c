#include "opal/util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/alloc.h"

#define MAX_SECONDS 1e9

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return text;
}

char *text_printable(char *out, size_t size, const char *text)
{
    size_t used = 0;
    bool is_first = false;
    for (; *text && used + sizeof "\\xNN" <= size; text++) {
        unsigned char byte = (unsigned char)*text;
        /* Terminals also obey U+0080 to U+009F, which take two bytes. */
        bool is_second = is_first;
        is_first = byte == 0xc2 && ((unsigned char)text[1] & 0xe0) == 0x80;
        if (byte < ' ' || byte == 0x7f || is_second || is_first)
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", byte);
        else
            out[used++] = *text;
    }
    out[used] = '\0';
    return out;
}

bool text_to_number(const char *text, uint32_t min, uint32_t max, uint32_t *value)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < min || number > max)
        return false;
    *value = (uint32_t)number;
    return true;
}

bool text_to_bool(const char *text, bool *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* strtod alone would also take signs, exponents, hexadecimal and "inf". */
static bool read_decimal(const char **text, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    bool plain = end > *text && end == *text + strspn(*text, "0123456789.");
    *text = end;
    return plain;
}

bool text_to_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"m", 60}, {"h", 3600}, {"d", 86400}};

    double total;
    if (!read_decimal(&text, &total))
        return false;
    int colons = 0;
    for (; *text == ':' && colons < 2; colons++) {
        double field;
        text++;
        if (!read_decimal(&text, &field))
            return false;
        total = total * 60 + field;
    }
    for (size_t i = 0; i < (colons ? 1 : ARRAY_LEN(units)); i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            *seconds = total * units[i].seconds;
            return *seconds <= MAX_SECONDS;
        }
    }
    return false;
}
