#include "orted/tools/ctl/screen.h"

#include <curses.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "opal/util/size.h"
#include "opal/util/text.h"
#include "orted/tools/ctl/rank_rows.h"
#include "orted/tools/ctl/snapshot.h"

#define HELP "q quit  H threads  arrows scroll  sort: c cpu  m mem  t time  r rank  h host"

enum { LINE_SUMMARY, LINE_GAPS, LINE_HEADINGS, LINE_ROWS };
enum { PAIR_BAR = 1, PAIR_GAPS };

static const struct order {
    const char *field, *name;
    int key;
    bool is_descending;
} orders[] = {
    {"cpu_percent", "CPU", 'c', true}, {"rss", "memory", 'm', true}, {"cput", "time", 't', true},
    {"place", "rank", 'r', false},     {"host", "host", 'h', false},
};

static const struct {
    int key, rows, pages;
} moves[] = {
    {KEY_UP, -1, 0}, {KEY_DOWN, 1, 0},        {'k', -1, 0},
    {'j', 1, 0},     {KEY_PPAGE, 0, -1},      {KEY_NPAGE, 0, 1},
    {' ', 0, 1},     {KEY_HOME, -INT_MAX, 0}, {KEY_END, INT_MAX, 0},
};

bool screen_open(struct screen *screen, struct error *err)
{
    setlocale(LC_CTYPE, "");
    screen->order = orders;
    screen->terminal = newterm(NULL, stdout, stdin);
    if (!screen->terminal || !tigetstr("cup")) {
        screen_close(screen);
        return error_set(err, "top cannot draw on a terminal with TERM=%s; use ortectl ps",
                         getenv("TERM") ? getenv("TERM") : "");
    }
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    set_escdelay(50);
    curs_set(0);
    if (has_colors() && start_color() == OK && use_default_colors() == OK) {
        init_pair(PAIR_BAR, COLOR_GREEN, -1);
        init_pair(PAIR_GAPS, COLOR_RED, -1);
    }
    return true;
}

void screen_close(struct screen *screen)
{
    if (!screen->terminal)
        return;
    endwin();
    delscreen(screen->terminal);
    screen->terminal = NULL;
}

void screen_resize(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        resizeterm(size.ws_row, size.ws_col);
}

static long page_size(void)
{
    return MAX(LINES - LINE_ROWS - 1, 0);
}

static void obey(struct screen *screen, int key)
{
    screen->shows_threads ^= key == 'H';
    for (size_t i = 0; i < ARRAY_LEN(moves); i++)
        if (moves[i].key == key)
            screen->first += moves[i].rows + moves[i].pages * page_size();
    for (const struct order *order = orders; order < orders + ARRAY_LEN(orders); order++) {
        if (order->key != key)
            continue;
        screen->is_reversed = screen->order == order && !screen->is_reversed;
        screen->order = order;
        screen->first = 0;
    }
}

bool screen_read_keys(struct screen *screen)
{
    for (int key; (key = getch()) != ERR; obey(screen, key))
        if (key == 'q')
            return false;
    bool has_hung_up = poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, 0) > 0;
    return !has_hung_up;
}

static double number_of(const json_t *row, const char *key)
{
    return json_number_value(json_object_get(row, key));
}

static int compare_by(const json_t *a, const json_t *b, const char *key)
{
    const char *first = json_string_value(json_object_get(a, key));
    const char *second = json_string_value(json_object_get(b, key));
    if (first && second)
        return strverscmp(first, second);
    return (number_of(a, key) > number_of(b, key)) - (number_of(a, key) < number_of(b, key));
}

static int compare_rows(const void *first, const void *second, void *arg)
{
    const struct screen *screen = arg;
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    int result = compare_by(a, b, screen->order->field);
    if (result == 0)
        return compare_by(a, b, "place");
    return screen->order->is_descending != screen->is_reversed ? -result : result;
}

static void sort_rows(struct screen *screen, json_t *rows)
{
    size_t count = json_array_size(rows);
    json_t **sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_incref(json_array_get(rows, i));
    qsort_r(sorted, count, sizeof *sorted, compare_rows, screen);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(rows, i, sorted[i]);
    free(sorted);
}

/* A full bar is the largest value, or `full` if that is more. Returns the sum. */
static double add_bars(json_t *rows, const char *key, const char *share_key, double full)
{
    double sum = 0;
    size_t i;
    json_t *row;
    json_array_foreach(rows, i, row)
    {
        sum += number_of(row, key);
        full = MAX(full, number_of(row, key));
    }
    json_array_foreach(rows, i, row)
    {
        json_object_set_new(row, share_key, json_real(number_of(row, key) / full));
    }
    return sum;
}

/* It cuts by bytes, of which no character has fewer than it takes columns. */
static void put(int line, int column, attr_t attributes, const char *text)
{
    if (move(line, column) == ERR)
        return;
    clrtoeol();
    attr_set(attributes, (short)PAIR_NUMBER(attributes), NULL);
    addnstr(text, COLS - column);
}

static void draw_row(const struct table *table, int line, const json_t *row)
{
    bool is_detail = row && !json_object_get(row, "place");
    for (int i = 0, at = 0; i < (int)table->count; at += table->widths[i++] + TABLE_GAP) {
        attr_t attributes = table->columns[i]->kind == CELL_BAR ? COLOR_PAIR(PAIR_BAR) : A_NORMAL;
        put(line, at, is_detail ? A_DIM : attributes, table_cell(table, (size_t)i, row).text);
    }
    if (!row)
        mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

static void draw_gaps(const json_t *snapshot)
{
    struct strv gaps = {0};
    struct cell cell;
    snapshot_list_gaps(snapshot, &gaps);
    char *text = strv_join(&gaps, "; ");
    put(LINE_GAPS, 0, COLOR_PAIR(PAIR_GAPS), text_printable(cell.text, sizeof cell.text, text));
    free(text);
    strv_clear(&gaps);
}

static void draw_summary(const struct screen *screen, const json_t *snapshot, size_t ranks,
                         double cpu, double rss)
{
    size_t i, queued = 0;
    const json_t *jobs = json_object_get(snapshot, "jobs"), *job;
    json_array_foreach(jobs, i, job)
    {
        queued += strcmp(json_string_value(json_object_get(job, "state")), "queued") == 0;
    }
    char *text =
        xasprintf("Jobs: %zu running, %zu queued  Ranks: %zu  CPU: %.0f%%  RSS: %s  By %s%s",
                  json_array_size(jobs) - queued, queued, ranks, cpu, size_describe(rss).text,
                  screen->order->name, screen->is_reversed ? ", reversed" : "");
    put(LINE_SUMMARY, 0, A_BOLD, text);
    free(text);
}

static void draw_table(struct screen *screen, const json_t *rows)
{
    struct table table = table_lay_out(rank_columns, rows, COLS);
    long count = (long)json_array_size(rows);
    screen->first = MAX(MIN(screen->first, count - page_size()), 0);
    draw_row(&table, LINE_HEADINGS, NULL);
    for (int i = 0; i < page_size() && screen->first + i < count; i++)
        draw_row(&table, LINE_ROWS + i, json_array_get(rows, (size_t)(screen->first + i)));
}

void screen_draw(struct screen *screen, const json_t *snapshot)
{
    json_t *ranks = rank_rows_create(snapshot);
    double cpu = add_bars(ranks, "cpu_percent", "cpu_share", 100);
    double rss = add_bars(ranks, "rss", "rss_share", 1);
    sort_rows(screen, ranks);
    json_t *rows = screen->shows_threads ? rank_rows_expand(ranks) : json_incref(ranks);
    erase();
    draw_summary(screen, snapshot, json_array_size(ranks), cpu, rss);
    draw_gaps(snapshot);
    draw_table(screen, rows);
    put(LINES - 1, 0, A_BOLD, HELP);
    refresh();
    json_decref(rows);
    json_decref(ranks);
}
