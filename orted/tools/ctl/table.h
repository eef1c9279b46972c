/* Lays out JSON objects as the rows of a table, so that people and programs get the same figures.
 */
#ifndef ORTED_TOOLS_CTL_TABLE_H
#define ORTED_TOOLS_CTL_TABLE_H

#include <stdbool.h>

#include "opal/util/json.h"

#define TABLE_MAX_COLUMNS 24
#define TABLE_GAP 1

enum cell_kind {
    CELL_TEXT,
    CELL_WHOLE, /* this and the next two are in the order of their decimals */
    CELL_TENTHS,
    CELL_HUNDREDTHS,
    CELL_SIZE,
    CELL_CLOCK,
    CELL_BAR, /* of a share from 0 to 1 */
};

/* An array of them ends with one that has no key. */
struct column {
    const char *heading, *key;
    enum cell_kind kind;
    /* Unless it is 0, the column is left out if no row has a value, or for lack of room: the
     * highest first. */
    int spare;
};

struct table {
    const struct column *columns[TABLE_MAX_COLUMNS];
    int widths[TABLE_MAX_COLUMNS];
    size_t count;
};

struct cell {
    char text[400];
};

/* `rows` is an array. The last column may run over the `room`. */
struct table table_lay_out(const struct column *columns, const json_t *rows, int room);

/* Printable and padded. Without a row, it is the heading. */
struct cell table_cell(const struct table *table, size_t index, const json_t *row);

void table_print(const struct column *columns, const json_t *rows);

#endif
