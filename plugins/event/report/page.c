/* --report-html: the template in page/, around the JSON report and each rank's points. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/event/report/formats.h"

#define DATA_MARK "%DATA%"

/* The build makes it from page/page.html. */
extern const unsigned char page_template[];

/* Three numbers a point: ms since the last, ms of CPU since the last, and KiB. */
static void print_points(FILE *out, const struct series *series)
{
    long long last_time = 0, last_cput = 0;
    putc('[', out);
    for (size_t i = 0; i < series->count; i++) {
        const struct point *point = &series->points[i];
        long long time = llround(point->time * 1000), cput = llround(point->cput * 1000);
        fprintf(out, "%s%lld,%lld,%llu", i ? "," : "", time - last_time, cput - last_cput,
                (unsigned long long)point->rss / 1024);
        last_time = time;
        last_cput = cput;
    }
    putc(']', out);
}

/* Without a '<', no text can end the element that holds it. */
static int print_escaped(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc(text[i], out);
    return 0;
}

static void print_data(FILE *out, const struct record *record)
{
    json_t *document = document_create(record);
    fputs("{\"report\":", out);
    json_dump_callback(document, print_escaped, out, JSON_COMPACT | DOCUMENT_DIGITS);
    json_decref(document);
    fputs(",\"points\":[", out);
    const char *separator = "";
    FOREACH_JOB (record, job)
        FOREACH_RANK (job, rank) {
            fputs(separator, out);
            print_points(out, &rank->series);
            separator = ",\n";
        }
    fputs("]}", out);
}

void page_print(FILE *out, const struct record *record)
{
    const char *template = (const char *)page_template, *mark = strstr(template, DATA_MARK);
    fwrite(template, 1, (size_t)(mark - template), out);
    print_data(out, record);
    fputs(mark + strlen(DATA_MARK), out);
}
