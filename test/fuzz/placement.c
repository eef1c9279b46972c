/* Wishes and rank files, each taken as far as the drawing of its bindings. */
#include "opal/topo/topo.h"
#include "orted/job/draw.h"
#include "test/fuzz/fuzz.h"

extern const struct rmaps_component rmaps_round_robin_component, rmaps_ppr_component,
    rmaps_seq_component, rmaps_rankfile_component;

static const struct rmaps_component *find_mapper(const char *name, struct error *err)
{
    const struct rmaps_component *mappers[] = {&rmaps_ppr_component, &rmaps_seq_component,
                                               &rmaps_rankfile_component};
    for (size_t i = 0; i < ARRAY_LEN(mappers); i++)
        if (strcmp(name, mappers[i]->base.name) == 0)
            return mappers[i];
    return &rmaps_round_robin_component;
}

static uint32_t find_host(void *arg, const char *name)
{
    const struct hostlist *hosts = arg;
    const struct host *host = hostlist_find(hosts, name);
    return host ? (uint32_t)(host - hosts->hosts) : NO_HOST;
}

static const struct site *two_hosts(void)
{
    static struct hostlist hosts;
    static hwloc_topology_t topologies[2];
    static const struct site site = {&hosts, 0, topologies, find_host, &hosts, NULL, NULL};
    if (hosts.count == 0) {
        hostlist_parse(&hosts, "a:4,b:*", NULL);
        hosts.origin = xstrdup("-H");
        topologies[0] = topo_from_description("package:2 core:2 pu:2", NULL);
        topologies[1] = topo_from_description("package:1 numa:2 l2:3 core:1 pu:1", NULL);
    }
    return &site;
}

static void draw(const struct atlas *atlas, bool as_json)
{
    struct drawing *drawing = drawing_create(atlas, as_json);
    struct bytebuf out = {0};
    while (drawing_continue(drawing, &out))
        out.size = 0;
    bytebuf_clear(&out);
    drawing_destroy(drawing);
}

static void place(struct wishes wishes, uint32_t count, enum dialect dialect)
{
    struct app app = {
        .argv = {(char *[]){(char[]){"a"}, NULL}, 1}, .count = count, .wishes = wishes};
    struct job_spec spec = {.apps = &app, .app_count = 1, .dialect = dialect};
    struct mapping mapping;
    struct placement placement = {0};
    struct atlas atlas = {0};
    struct error err;
    if (mapping_init(&mapping, &spec, find_mapper, &err) &&
        place_job(&mapping, two_hosts(), &placement, &err) && placement.size < 1000 &&
        atlas_init(&atlas, &mapping, two_hosts(), &placement, false, &err))
        draw(&atlas, count % 2);
    atlas_clear(&atlas);
    placement_clear(&placement);
    mapping_clear(&mapping);
}

static char *next_wish(char **rest)
{
    char *wish = strsep(rest, "\n");
    return wish && *wish ? wish : NULL;
}

/* The first byte gives the count and the dialect, and each line then a wish. */
static void fuzz_wishes(const struct input *input)
{
    if (input->size == 0 || may_name_path(input))
        return;
    struct wishes wishes = {0};
    char *rest = input->text + 1;
    char **const fields[] = {&wishes.map_by,  &wishes.rank_by,  &wishes.bind_to,
                             &wishes.cpu_set, &wishes.cpu_kind, &wishes.hosts};
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        *fields[i] = next_wish(&rest);
    place(wishes, input->data[0] % 16, input->data[0] / 16 % (DIALECT_HYDRA + 1));
}

static void fuzz_rank_file(const struct input *input)
{
    write_input(INPUT_FILE, input);
    place((struct wishes){.rankfile = (char[]){INPUT_FILE}}, 0, DIALECT_PRUN);
    place((struct wishes){.map_by = (char[]){"seq:file=" INPUT_FILE}}, 0, DIALECT_PRUN);
}

const struct target placement_targets[] = {
    {"wishes",
     fuzz_wishes,
     NULL,
     {"Dppr:2:package:PE=1\nfill\ncore:overload-allowed", "Cnuma:span:oversubscribe\nspan\nl2cache",
      "2pe-list=0,2-3:ordered", "Bnode:hwtcpus\nslot\nhwthread\n0-2\nperformance\na:1,b"}},
    {"rank_file",
     fuzz_rank_file,
     NULL,
     {"rank 0=a slot=1:0-1\nrank 1=+n1 slot=0,2\nrank 2=b slot=0:*\n", "a\nb 0-1\n"}},
    {0},
};
