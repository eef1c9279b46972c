#include "orted/job/draw.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/topo/kinds.h"

#define RANKS_PER_PIECE 1024
#define LINE_WIDTH 78

/* The seats on one core. */
struct core_use {
    hwloc_obj_t package;
    bool is_weak;
    uint32_t count;
    uint32_t seats[2]; /* the first two */
};

struct drawing {
    const struct atlas *atlas;
    bool as_json;
    uint32_t next;        /* the next rank for JSON, and else the next host */
    uint32_t *next_seats; /* by host */

    const struct seating *studied; /* whose cores these are; neighbours are mostly alike */
    struct core_use *cores;
    size_t core_count, package_count;
    bool is_hybrid;
};

static void add(struct bytebuf *out, const char *text)
{
    bytebuf_add(out, text, strlen(text));
}

/* printf would take most of the time of a large dry run. */
static void add_number(struct bytebuf *out, size_t number, size_t width)
{
    char digits[24];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
    } while (number /= 10);
    while (sizeof digits - start < width)
        digits[--start] = ' ';
    bytebuf_add(out, digits + start, sizeof digits - start);
}

/* Names of hosts and GPUs hold no character that JSON would have to escape. */
static void add_json_rank(struct drawing *drawing, uint32_t rank, struct bytebuf *out)
{
    uint32_t index = drawing->atlas->placement->host_of[rank];
    const struct atlas_host *host = &drawing->atlas->hosts[index];
    uint32_t seat = drawing->next_seats[index]++;
    const struct strv *gpus = &host->seating->seats[seat].gpus;
    const char *cpus = host->cpu_texts[seat];
    add(out, rank ? ",\n{\"rank\": " : "{\"ranks\": [\n{\"rank\": ");
    add_number(out, rank, 0);
    add(out, ", \"host\": \"");
    add(out, host->name);
    add(out, cpus ? "\", \"cpus\": \"" : "\", \"cpus\": null");
    add(out, cpus ? cpus : "");
    add(out, cpus ? "\", \"gpus\": [" : ", \"gpus\": [");
    for (size_t i = 0; i < gpus->count; i++) {
        const char *name = gpus->items[i];
        add(out, i ? ", " : "");
        if (name[strspn(name, "0123456789")]) {
            add(out, "\"");
            add(out, name);
            add(out, "\"");
        } else {
            add_number(out, strtoul(name, NULL, 10), 0);
        }
    }
    add(out, rank + 1 < drawing->atlas->placement->size ? "]}" : "]}\n]}\n");
}

static void study(struct drawing *drawing, const struct atlas_host *host)
{
    int depth = hwloc_get_type_or_below_depth(host->topology, HWLOC_OBJ_CORE);
    hwloc_bitmap_t weak = kinds_efficiency_cpus(host->topology);
    drawing->studied = host->seating;
    drawing->is_hybrid = !hwloc_bitmap_iszero(weak);
    drawing->core_count = hwloc_get_nbobjs_by_depth(host->topology, depth);
    drawing->package_count = 0;
    drawing->cores = xreallocarray(drawing->cores, drawing->core_count, sizeof *drawing->cores);
    for (unsigned i = 0; i < drawing->core_count; i++) {
        hwloc_obj_t core = hwloc_get_obj_by_depth(host->topology, depth, i);
        struct core_use *use = &drawing->cores[i];
        *use = (struct core_use){.package = level_object_of(host->topology, core, LEVEL_PACKAGE),
                                 .is_weak = hwloc_bitmap_intersects(weak, core->cpuset)};
        drawing->package_count += i == 0 || use->package != use[-1].package;
        for (uint32_t seat = 0; seat < host->count; seat++) {
            hwloc_const_bitmap_t cpus = host->seating->seats[seat].cpus;
            if (cpus && hwloc_bitmap_intersects(cpus, core->cpuset) && use->count++ < 2)
                use->seats[use->count - 1] = seat;
        }
    }
    hwloc_bitmap_free(weak);
}

static size_t count_digits(size_t number)
{
    return number < 10 ? 1 : 1 + count_digits(number / 10);
}

/* A core shows its rank or its two ranks, '.' if it is idle, and '*' if it has more. */
static void add_core(const struct core_use *use, const struct atlas_host *host, size_t width,
                     struct bytebuf *out)
{
    add(out, " ");
    if (use->count == 0 || use->count > 2) {
        for (size_t i = 1; i < width; i++)
            add(out, " ");
        add(out, use->count ? "*" : ".");
        return;
    }
    add_number(out, host->ranks[use->seats[0]], width);
    if (use->count == 2) {
        add(out, "+");
        add_number(out, host->ranks[use->seats[1]], 0);
    }
}

static void add_packages(const struct drawing *drawing, const struct atlas_host *host,
                         struct bytebuf *out)
{
    size_t width = count_digits(host->ranks[host->count - 1]);
    size_t line_start = 0;
    for (const struct core_use *use = drawing->cores; use < drawing->cores + drawing->core_count;
         use++) {
        bool is_first = use == drawing->cores;
        if (is_first || use->package != use[-1].package || use->is_weak != use[-1].is_weak ||
            out->size - line_start + width > LINE_WIDTH) {
            add(out, is_first ? "" : " ]\n");
            line_start = out->size;
            add(out, "  package ");
            add_number(out, use->package->logical_index, count_digits(drawing->package_count - 1));
            add(out, !drawing->is_hybrid ? " ["
                     : use->is_weak      ? " efficiency  ["
                                         : " performance [");
        }
        add_core(use, host, width, out);
    }
    add(out, " ]\n");
}

static void add_count(struct bytebuf *out, size_t count, const char *noun, const char *then)
{
    add_number(out, count, 0);
    add(out, noun);
    add(out, count == 1 ? "" : "s");
    add(out, then);
}

static void add_host(struct drawing *drawing, const struct atlas_host *host, struct bytebuf *out)
{
    if (drawing->studied != host->seating)
        study(drawing, host);
    add(out, host->name);
    add(out, ": ");
    add_count(out, host->count, " rank", " on ");
    add_count(out, drawing->package_count, " package", ", ");
    add_count(out, drawing->core_count, " core", "\n");
    add_packages(drawing, host, out);
    for (uint32_t seat = 0; seat < host->count; seat++) {
        const struct strv *gpus = &host->seating->seats[seat].gpus;
        add(out, "  rank ");
        add_number(out, host->ranks[seat], count_digits(host->ranks[host->count - 1]));
        add(out, host->cpu_texts[seat] ? ": cpus " : ": unbound");
        add(out, host->cpu_texts[seat] ? host->cpu_texts[seat] : "");
        for (size_t i = 0; i < gpus->count; i++) {
            add(out, i ? "," : "; gpus ");
            add(out, gpus->items[i]);
        }
        add(out, "\n");
    }
}

bool drawing_continue(struct drawing *drawing, struct bytebuf *out)
{
    const struct atlas *atlas = drawing->atlas;
    if (!drawing->as_json) {
        const struct atlas_host *host = &atlas->hosts[drawing->next++];
        if (host->count > 0)
            add_host(drawing, host, out);
        return drawing->next < atlas->host_count;
    }
    uint32_t end = MIN(drawing->next + RANKS_PER_PIECE, atlas->placement->size);
    while (drawing->next < end)
        add_json_rank(drawing, drawing->next++, out);
    return end < atlas->placement->size;
}

struct drawing *drawing_create(const struct atlas *atlas, bool as_json)
{
    struct drawing *drawing = xmalloc(sizeof *drawing);
    *drawing = (struct drawing){.atlas = atlas,
                                .as_json = as_json,
                                .next_seats = xcalloc(atlas->host_count, sizeof(uint32_t))};
    return drawing;
}

void drawing_destroy(struct drawing *drawing)
{
    free(drawing->next_seats);
    free(drawing->cores);
    free(drawing);
}
