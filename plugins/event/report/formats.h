/* The forms of a report. Each needs a record that has a job. */
#ifndef EVENT_REPORT_FORMATS_H
#define EVENT_REPORT_FORMATS_H

#include <jansson.h>

#include "plugins/event/report/record.h"

typedef void format_fn(FILE *out, const struct record *record);
format_fn table_print, document_print, page_print;

/* The JSON report, which the page holds too. */
json_t *document_create(const struct record *record);

/* Few enough that a rounded time prints as it was rounded. */
#define DOCUMENT_DIGITS JSON_REAL_PRECISION(15)

#endif
