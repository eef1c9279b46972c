/* Host lists, host files, and what schedulers say. */
#include "opal/util/hostrange.h"
#include "orted/ras.h"
#include "test/fuzz/fuzz.h"

extern const struct ras_component ras_default_hostfile_component, ras_slurm_component,
    ras_pbs_component, ras_lsf_component, ras_gridengine_component;

/* Large ranges only take longer. */
static bool has_large_range(const char *text)
{
    size_t brackets = 0;
    for (const char *at = text; (at = strchr(at, '[')); at++) {
        const char *end = strchrnul(at, ']');
        for (const char *digit = at; digit < end; digit++)
            if (*digit == '-' && strspn(digit + 1, "0123456789") - 3 < 3)
                return true;
        brackets++;
    }
    return brackets > 8;
}

static void check_and_clear(struct hostlist *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->hosts[i].name;
        REQUIRE(*name && *name != '-' && !strpbrk(name, " \t\n;&|$`'\"\\<>()*?"));
        REQUIRE(hostlist_find(list, name) == &list->hosts[i]);
    }
    hostlist_clear(list);
}

static bool take_name(void *arg, char *name, struct error *err)
{
    return *name != '\0';
}

static void fuzz_host_list(const struct input *input)
{
    struct hostlist list = {0};
    struct error err;
    hostrange_expand(input->text, 1000, take_name, NULL, &err);
    if (!has_large_range(input->text))
        hostlist_parse(&list, input->text, &err);
    check_and_clear(&list);
}

static void read_with(const struct ras_component *ras, const char *variable, const char *value)
{
    struct hostlist list = {0};
    setenv(variable, value, 1);
    if (ras->base.probe())
        ras->read(&list, &(struct error){""});
    unsetenv(variable);
    check_and_clear(&list);
}

static void fuzz_host_file(const struct input *input)
{
    if (has_large_range(input->text))
        return;
    write_input(INPUT_FILE, input);
    read_with(&ras_default_hostfile_component, "HYDRA_HOST_FILE", INPUT_FILE);
    read_with(&ras_pbs_component, "PBS_NODEFILE", INPUT_FILE);
    read_with(&ras_lsf_component, "LSB_DJOB_HOSTFILE", INPUT_FILE);
    read_with(&ras_gridengine_component, "PE_HOSTFILE", INPUT_FILE);
}

/* The second line has Slurm's counts. */
static void fuzz_host_variable(const struct input *input)
{
    if (has_large_range(input->text))
        return;
    char *counts = input->text;
    const char *nodes = strsep(&counts, "\n");
    setenv("SLURM_TASKS_PER_NODE", counts ? counts : "", 1);
    read_with(&ras_slurm_component, "SLURM_JOB_NODELIST", nodes);
    read_with(&ras_lsf_component, "LSB_MCPU_HOSTS", nodes);
    read_with(&ras_lsf_component, "LSB_HOSTS", nodes);
}

const struct target host_targets[] = {
    {"host_list", fuzz_host_list, NULL, {"a:2,b,me@n[01-16,7]:4,[::1]:2,c:*", "r[1-2]n[1-4]"}},
    {"host_file",
     fuzz_host_file,
     NULL,
     {"n1 # a\nn2 slots=4 max_slots=8\nn3:4 /* b */\nme@n[04-16] port=22\nfd00::17 user=bob\n",
      "a 4 all.q@a UNDEFINED\n"}},
    {"host_variable", fuzz_host_variable, NULL, {"n[1-3],m\n2(x3),1", "a 2 b 4"}},
    {0},
};
