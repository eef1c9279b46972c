/* A group is {METRIC: {"help": TEXT, "series": {LABELS: NUMBER}}}. */
#include "plugins/event/prometheus_series.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

static void print_label_value(FILE *out, const char *text)
{
    json_t *utf8 = json_of_text(text);
    for (const char *c = json_string_value(utf8); *c; c++) {
        if (strchr("\\\"\n", *c))
            putc('\\', out);
        putc(*c == '\n' ? 'n' : (unsigned char)*c < ' ' ? '?' : *c, out);
    }
    json_decref(utf8);
}

char *series_labels(const char *name, ...)
{
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    va_list more;
    va_start(more, name);
    for (char before = '{'; name; name = va_arg(more, const char *), before = ',') {
        fprintf(out, "%c%s=\"", before, name);
        print_label_value(out, va_arg(more, const char *));
        putc('"', out);
    }
    va_end(more);
    putc('}', out);
    fclose(out);
    return text;
}

static json_t *series_of(const json_t *family)
{
    return json_object_get(family, "series");
}

static json_t *need_series(json_t *group, struct metric metric)
{
    if (!json_object_get(group, metric.name))
        json_object_set_new(group, metric.name,
                            json_pack("{ss s{}}", "help", metric.help, "series"));
    return series_of(json_object_get(group, metric.name));
}

void series_set(json_t *group, struct metric metric, const char *labels, double value)
{
    json_object_set_new(need_series(group, metric), labels, json_real(value));
}

void series_add(json_t *group, struct metric metric, const char *labels, double amount)
{
    double value = json_real_value(json_object_get(need_series(group, metric), labels));
    series_set(group, metric, labels, value + amount);
}

size_t series_count(const json_t *group, struct metric metric)
{
    return json_object_size(series_of(json_object_get(group, metric.name)));
}

void series_remove(json_t *group, const char *labels)
{
    const char *name;
    json_t *family;
    json_object_foreach (group, name, family)
        json_object_del(series_of(family), labels);
}

static void merge_group(json_t *all, json_t *group)
{
    const char *name;
    json_t *family;
    json_object_foreach (group, name, family) {
        struct metric metric = {name, json_string_value(json_object_get(family, "help"))};
        json_object_update(need_series(all, metric), series_of(family));
    }
}

static void print_family(FILE *out, const char *name, json_t *family)
{
    bool is_counter = strcmp(strrchr(name, '_'), "_total") == 0;
    fprintf(out, "# HELP %s %s\n", name, json_string_value(json_object_get(family, "help")));
    fprintf(out, "# TYPE %s %s\n", name, is_counter ? "counter" : "gauge");
    const char *labels;
    json_t *value;
    json_object_foreach (series_of(family), labels, value)
        fprintf(out, "%s%s %.15g\n", name, labels, json_real_value(value));
}

/* The format wants all series of a metric together. */
char *series_text(json_t *groups)
{
    json_t *all = json_object(), *member;
    const char *name;
    json_object_foreach (groups, name, member)
        merge_group(all, member);
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    json_object_foreach (all, name, member)
        print_family(out, name, member);
    fclose(out);
    json_decref(all);
    return text;
}
