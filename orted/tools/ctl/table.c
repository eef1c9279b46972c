#include "orted/tools/ctl/table.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "opal/util/size.h"
#include "opal/util/text.h"

#define BAR "||||||||"
#define LAST_COLUMN_ROOM 12

static void format_clock(struct cell *cell, double seconds)
{
    long hundredths = (long)(seconds * 100 + 0.5), whole = hundredths / 100;
    if (whole < 3600)
        snprintf(cell->text, sizeof cell->text, "%ld:%02ld.%02ld", whole / 60, whole % 60,
                 hundredths % 100);
    else
        snprintf(cell->text, sizeof cell->text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
                 whole % 60);
}

/* A row without the key leaves a blank, and null a dash. */
static struct cell format(const struct column *column, const json_t *row)
{
    struct cell cell = {""};
    const json_t *value = json_object_get(row, column->key);
    double number = json_number_value(value);
    int bar = sizeof BAR - 1;
    if (!row || json_is_string(value))
        text_printable(cell.text, sizeof cell.text,
                       row ? json_string_value(value) : column->heading);
    else if (!json_is_number(value))
        cell.text[0] = value ? '-' : '\0';
    else if (column->kind == CELL_CLOCK)
        format_clock(&cell, number);
    else if (column->kind == CELL_SIZE)
        snprintf(cell.text, sizeof cell.text, "%s", size_describe(number).text);
    else if (column->kind == CELL_BAR)
        snprintf(cell.text, sizeof cell.text, "[%-*.*s]", bar, (int)(number * bar + 0.5), BAR);
    else
        snprintf(cell.text, sizeof cell.text, "%.*f", (int)column->kind - CELL_WHOLE, number);
    return cell;
}

/* 0 if it is to be left out. */
static int measure(const struct column *column, const json_t *rows)
{
    size_t width = strlen(column->heading);
    bool is_needed = !column->spare;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *value = json_object_get(row, column->key);
        size_t length = strlen(format(column, row).text);
        is_needed |= value && !json_is_null(value);
        width = MAX(width, length);
    }
    return is_needed ? (int)width : 0;
}

static bool drop_one(struct table *table, int room)
{
    size_t worst = 0;
    int used = LAST_COLUMN_ROOM;
    for (size_t i = 0; i + 1 < table->count; i++) {
        used += table->widths[i] + TABLE_GAP;
        if (table->columns[i]->spare > table->columns[worst]->spare)
            worst = i;
    }
    if (used <= room || table->count == 0 || !table->columns[worst]->spare)
        return false;
    for (table->count--; worst < table->count; worst++) {
        table->columns[worst] = table->columns[worst + 1];
        table->widths[worst] = table->widths[worst + 1];
    }
    return true;
}

struct table table_lay_out(const struct column *columns, const json_t *rows, int room)
{
    struct table table = {0};
    for (; columns->key && table.count < TABLE_MAX_COLUMNS; columns++) {
        table.columns[table.count] = columns;
        table.widths[table.count] = measure(columns, rows);
        table.count += table.widths[table.count] > 0;
    }
    while (drop_one(&table, room))
        continue;
    return table;
}

struct cell table_cell(const struct table *table, size_t index, const json_t *row)
{
    const struct column *column = table->columns[index];
    struct cell plain = format(column, row), padded;
    int width = table->widths[index];
    if (column->kind == CELL_TEXT && index + 1 == table->count)
        return plain;
    snprintf(padded.text, sizeof padded.text, "%*s", column->kind == CELL_TEXT ? -width : width,
             plain.text);
    return padded;
}

static void print_row(const struct table *table, const json_t *row)
{
    for (size_t i = 0; i < table->count; i++)
        printf("%*s%s", i ? TABLE_GAP + 1 : 0, "", table_cell(table, i, row).text);
    putchar('\n');
}

void table_print(const struct column *columns, const json_t *rows)
{
    struct table table = table_lay_out(columns, rows, INT_MAX);
    print_row(&table, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(&table, json_array_get(rows, i));
}
