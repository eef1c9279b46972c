#include "orted/ras.h"
#include "test/unit/describe_hosts.h"
#include "test/unit/support.h"

extern const struct ras_component ras_hostfile_component, ras_default_hostfile_component,
    ras_slurm_component, ras_pbs_component, ras_lsf_component, ras_gridengine_component;

static const struct component *const components[] = {
    &ras_default_hostfile_component.base,
    &ras_gridengine_component.base,
    &ras_hostfile_component.base,
    &ras_lsf_component.base,
    &ras_pbs_component.base,
    &ras_slurm_component.base,
    NULL,
};
static const struct framework framework = {"ras", RAS_INTERFACE_VERSION, components};

/* The tests run in a folder of their own, and this is the one file in it. */
#define FILE_NAME "hosts.txt"

static void set_param(const char *name, const char *value)
{
    assert_true(param_set(name, value, PARAM_COMMAND_LINE, NULL, NULL));
}

static int forget_all_sources(void **state)
{
    set_param("host", "");
    set_param("hostfile", "");
    return clearenv();
}

static void set(const char *variable, const char *value)
{
    assert_int_equal(setenv(variable, value, 1), 0);
}

static bool read_hosts(struct hostlist *hosts, struct error *err)
{
    const struct component *chosen = component_select(&framework, err);
    assert_non_null(chosen);
    return ((const struct ras_component *)chosen)->read(hosts, err);
}

static void assert_read(const char *expected, const char *origin)
{
    struct hostlist hosts = {0};
    struct error err;
    if (!read_hosts(&hosts, &err))
        fail_msg("expected %s, but: %s", expected, err.text);
    assert_hosts(&hosts, expected);
    assert_string_equal(hosts.origin, origin);
    hostlist_clear(&hosts);
}

static void assert_refused(const char *message)
{
    struct hostlist hosts = {0};
    struct error err;
    if (read_hosts(&hosts, &err))
        fail_msg("accepted; expected \"%s\"", message);
    assert_contains(err.text, message);
    hostlist_clear(&hosts);
}

static void use_hostfile(const char *text)
{
    write_file(FILE_NAME, text);
    set_param("hostfile", FILE_NAME);
}

static void assert_file(const char *text, const char *expected)
{
    use_hostfile(text);
    assert_read(expected, FILE_NAME);
}

static void assert_file_refused(const char *text, const char *message)
{
    use_hostfile(text);
    assert_refused(message);
}

static void the_editor_does_not_change_a_host_file(void **state)
{
    const char *const texts[] = {
        "localhost slots=2\n",
        "localhost slots=2\r\n",
        "localhost slots=2",
        "\xef\xbb\xbflocalhost slots=2\r\n",
        "\tlocalhost\tslots=2\t\n\n",
        "localhost slots=2 # two\n",
        "localhost SLOTS = 2#two\n",
        "# one\r\n\r\nlocalhost:2\r\n",
        "// one\nlocalhost slots=2// two\n",
        "/* a\nb slots=1\n*/ localhost /* c // d */ slots=2 /**/\n",
    };
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_file(texts[i], "localhost*2");
    assert_file("node1\r\nnode2", "node1*0 node2*0");
}

static void a_bare_host_has_its_cores_unless_it_is_repeated(void **state)
{
    assert_file("a\nb\nB\nb\nc slots=2\nc\nc:3\n", "a*0 b*3 c*6");
}

static void every_spelling_of_a_count_is_read(void **state)
{
    assert_file("a cpu=2\nb count=3\nc:4\nn[08-09] slots=5\n", "a*2 b*3 c*4 n08*5 n09*5");
    assert_file("a slots=2 max_slots=4\nb Max-Slots=3\n", "a*2,max=4 b*3,max=3");
}

static void names_that_differ_after_a_dot_are_two_hosts(void **state)
{
    assert_file("w.1.test slots=1\nw.2.test:1\n", "w.1.test*1 w.2.test*1");
}

static void users_and_ports_are_kept(void **state)
{
    assert_file("alice@n1 slots=2\nn2 user=bob\nn3 port=2222\nn4:2 username=eve\n",
                "alice@n1*2 bob@n2*0 n3*0,port=2222 eve@n4*2");
    assert_file_refused("alice@n1 slots=2\nn2 user=bob\nn3 port=2222\na@b@c\n",
                        "hosts.txt:4: 'a@b@c' has more than one '@'");
}

static void ipv6_addresses_are_hosts(void **state)
{
    assert_file("::1 slots=2\n[fd00::2]:3\nfd00::3:4\n", "::1*2 fd00::2*3 fd00::3:4*0");
    set_param("hostfile", "");
    set_param("host", "[::1]:2");
    assert_read("::1*2", "-H");
}

static void a_bad_line_is_refused_with_its_place_and_cause(void **state)
{
    const char *const cases[][2] = {
        {"a\r\n\r\nb slots=x\r\n",
         "hosts.txt:3: slots must be a number from 1 to 1000000, not 'x'"},
        {"a slots=0", "hosts.txt:1: slots must be a number"},
        {"a slots=", "hosts.txt:1: slots must be a number"},
        {"a port=65536", "hosts.txt:1: port must be a number from 1 to 65535"},
        {"a:2 binding=core", "hosts.txt:1: binding= is not supported"},
        {"a ifhn=a-ib", "hosts.txt:1: ifhn= is not supported"},
        {"a b", "hosts.txt:1: 'b' is not KEY=VALUE"},
        {"a =2", "hosts.txt:1: '=2' is not KEY=VALUE"},
        {"a:2 slots=3", "hosts.txt:1: slots= repeats"},
        {"me@a user=you", "hosts.txt:1: user= repeats"},
        {"a user=-v", "hosts.txt:1: '-v' is not a user name"},
        {"a\n-v", "hosts.txt:2: '-v' is not a host name"},
        {"a slots=5 max_slots=4", "hosts.txt:1: a is given 5 slots, but has max_slots=4"},
        {"a port=1\na port=2", "hosts.txt:2: a is given both port=1 and port=2"},
        {"n[2-1]", "hosts.txt:1: 'n[2-1]' has a bad range"},
        {"a\n/* b\n", "hosts.txt: a comment that starts with /* has no end"},
        {"# nothing\n", "hosts.txt names no host"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_file_refused(cases[i][0], cases[i][1]);
    set_param("hostfile", "absent");
    assert_refused("cannot read absent: No such file");
}

static void the_host_option_selects_from_the_file(void **state)
{
    use_hostfile("a slots=4\nme@b slots=2 max_slots=3 port=2222\nc slots=8\n");
    set_param("host", "B:3,a");
    assert_read("me@B*3,max=3,port=2222 a*1", "-H");
    set_param("host", "you@c:*");
    assert_read("you@c*8", "-H");
    set_param("host", "a,d");
    assert_refused("-H names d, which is not in the host file hosts.txt");
    set_param("host", "b:4");
    assert_refused("-H gives b 4 slots, but hosts.txt has max_slots=3");
    set_param("host", "a:x");
    assert_refused("-H: the count of slots must be a number");
}

static void a_variable_can_name_the_host_file(void **state)
{
    const char *const variables[] = {"OMPI_MCA_orte_default_hostfile",
                                     "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE"};
    write_file(FILE_NAME, "job-0.job.svc slots=2\njob-1.job.svc:2\n");
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        set(variables[i], FILE_NAME);
        assert_read("job-0.job.svc*2 job-1.job.svc*2", FILE_NAME);
        set(variables[i], "none");
    }
    set("HYDRA_HOST_FILE", "absent");
    assert_refused("HYDRA_HOST_FILE: cannot read absent");
}

static void a_variable_can_give_the_slots_of_bare_hosts(void **state)
{
    write_file(FILE_NAME, "a\nb slots=2\n");
    set("HYDRA_HOST_FILE", FILE_NAME);
    set("PRTE_MCA_prte_set_default_slots", "8");
    assert_read("a*8 b*2", "hosts.txt with PRTE_MCA_prte_set_default_slots");
    set("OMPI_MCA_orte_set_default_slots", "cores");
    assert_read("a*0 b*2", FILE_NAME);
    set("OMPI_MCA_orte_set_default_slots", "sockets");
    assert_refused("OMPI_MCA_orte_set_default_slots must be a number");
}

static void named_hosts_beat_an_allocation_which_beats_the_default_file(void **state)
{
    write_file(FILE_NAME, "default\n");
    set("HYDRA_HOST_FILE", FILE_NAME);
    assert_read("default*0", FILE_NAME);
    set("LSB_HOSTS", "allocated");
    assert_read("allocated*1", "LSB_HOSTS");
    set_param("host", "named");
    assert_read("named*1", "-H");
}

static void without_its_source_a_component_is_absent_and_refuses_to_read(void **state)
{
    set("SLURM_JOB_NODELIST", "");
    set("PBS_NODEFILE", "");
    for (const struct component *const *each = components; *each; each++) {
        assert_false((*each)->probe());
        struct hostlist hosts = {0};
        struct error err = {""};
        assert_false(((const struct ras_component *)*each)->read(&hosts, &err));
        assert_true(err.text[0]);
        hostlist_clear(&hosts);
    }
}

static void slurm_slots_are_tasks(void **state)
{
    set("SLURM_NODELIST", "a,b");
    set("SLURM_TASKS_PER_NODE", "3,1");
    set("SLURM_JOB_CPUS_PER_NODE", "64(x2)");
    assert_read("a*3 b*1", "SLURM_TASKS_PER_NODE=3,1");

    set("SLURM_JOB_NODELIST", "n[01-03,7]");
    set("SLURM_TASKS_PER_NODE", "2(x3),1");
    set("SLURM_CPUS_PER_TASK", "4");
    assert_read("n01*2,cpus=4 n02*2,cpus=4 n03*2,cpus=4 n7*1,cpus=4",
                "SLURM_TASKS_PER_NODE=2(x3),1 with SLURM_CPUS_PER_TASK=4");
}

static void inside_a_slurm_step_slots_come_from_the_cpus_of_the_job(void **state)
{
    set("SLURM_JOB_NODELIST", "n[1-3]");
    set("SLURM_JOB_CPUS_PER_NODE", "4(x2),2");
    set("SLURM_TASKS_PER_NODE", "1");
    set("SLURM_STEP_ID", "0");
    assert_read("n1*4 n2*4 n3*2", "SLURM_JOB_CPUS_PER_NODE=4(x2),2");
    set("SLURM_CPUS_PER_TASK", "2");
    assert_read("n1*2,cpus=2 n2*2,cpus=2 n3*1,cpus=2",
                "SLURM_JOB_CPUS_PER_NODE=4(x2),2 with SLURM_CPUS_PER_TASK=2");
    set("SLURM_CPUS_PER_TASK", "3");
    assert_read("n1*1,cpus=3 n2*1,cpus=3 n3*1,cpus=2",
                "SLURM_JOB_CPUS_PER_NODE=4(x2),2 with SLURM_CPUS_PER_TASK=3");
}

static void the_interactive_step_of_salloc_keeps_the_tasks_of_the_job(void **state)
{
    set("SLURM_JOB_NODELIST", "n[1-2]");
    set("SLURM_JOB_CPUS_PER_NODE", "64(x2)");
    set("SLURM_TASKS_PER_NODE", "2,1");
    set("SLURM_STEP_ID", "4294967290");
    assert_read("n1*2 n2*1", "SLURM_TASKS_PER_NODE=2,1");
}

static void bad_slurm_variables_are_refused_by_name(void **state)
{
    const char *const malformed[] = {"x", "0,1", "2(x", "2(x2", "2(x0)", "(x2)", "2(2)", "2(x2)1"};
    set("SLURM_JOB_NODELIST", "n[1-2]");
    assert_refused("neither SLURM_TASKS_PER_NODE nor SLURM_JOB_CPUS_PER_NODE");
    for (size_t i = 0; i < ARRAY_LEN(malformed); i++) {
        set("SLURM_TASKS_PER_NODE", malformed[i]);
        assert_refused("is not a list of counts");
    }
    set("SLURM_TASKS_PER_NODE", "2(x3)");
    assert_refused("SLURM_TASKS_PER_NODE=2(x3) is for 3 nodes, but SLURM_JOB_NODELIST has 2");
    set("SLURM_TASKS_PER_NODE", "2");
    assert_refused("is for 1 nodes");
    set("SLURM_TASKS_PER_NODE", "2,2");
    set("SLURM_CPUS_PER_TASK", "many");
    assert_refused("SLURM_CPUS_PER_TASK must be a number");
    set("SLURM_JOB_NODELIST", "n[1-");
    assert_refused("SLURM_JOB_NODELIST: 'n[1-' has a bad range");
}

static void pbs_has_a_line_for_each_slot(void **state)
{
    set("PBS_NODEFILE", FILE_NAME);
    write_file(FILE_NAME, "a.site\nb.site\na.site\n");
    assert_read("a.site*2 b.site*1", "PBS_NODEFILE (hosts.txt)");
    write_file(FILE_NAME, "");
    assert_refused("PBS_NODEFILE (hosts.txt) names no host");
    set("PBS_NODEFILE", "absent");
    assert_refused("PBS_NODEFILE: cannot read absent");
}

static void lsf_is_read_in_each_of_its_forms(void **state)
{
    set("LSB_HOSTS", "a a b");
    assert_read("a*2 b*1", "LSB_HOSTS");
    write_file(FILE_NAME, "c\nc\nc\nd\n");
    set("LSB_DJOB_HOSTFILE", FILE_NAME);
    assert_read("c*3 d*1", "LSB_DJOB_HOSTFILE (hosts.txt)");
    set("LSB_MCPU_HOSTS", "e 4 f 2 e 1 ");
    assert_read("e*5 f*2", "LSB_MCPU_HOSTS");
    set("LSB_MCPU_HOSTS", "e 4 f");
    assert_refused("LSB_MCPU_HOSTS: the count after a host must be a number");
    set("LSB_MCPU_HOSTS", " ");
    assert_refused("LSB_MCPU_HOSTS: no host is named");
}

static void grid_engine_slots_add_up_over_queues(void **state)
{
    set("PE_HOSTFILE", FILE_NAME);
    write_file(FILE_NAME, "a 4 all.q@a UNDEFINED\nb 2 all.q@b 0,0:0,1\na 1 long.q@a <NULL>\n");
    assert_read("a*5 b*2", "PE_HOSTFILE (hosts.txt)");
    write_file(FILE_NAME, "a 4 all.q@a UNDEFINED\nb\n");
    assert_refused("PE_HOSTFILE: hosts.txt:2: the second column must be a number");
}

#define TEST(name) cmocka_unit_test_setup(name, forget_all_sources)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_editor_does_not_change_a_host_file),
        TEST(a_bare_host_has_its_cores_unless_it_is_repeated),
        TEST(every_spelling_of_a_count_is_read),
        TEST(names_that_differ_after_a_dot_are_two_hosts),
        TEST(users_and_ports_are_kept),
        TEST(ipv6_addresses_are_hosts),
        TEST(a_bad_line_is_refused_with_its_place_and_cause),
        TEST(the_host_option_selects_from_the_file),
        TEST(a_variable_can_name_the_host_file),
        TEST(a_variable_can_give_the_slots_of_bare_hosts),
        TEST(named_hosts_beat_an_allocation_which_beats_the_default_file),
        TEST(without_its_source_a_component_is_absent_and_refuses_to_read),
        TEST(slurm_slots_are_tasks),
        TEST(inside_a_slurm_step_slots_come_from_the_cpus_of_the_job),
        TEST(the_interactive_step_of_salloc_keeps_the_tasks_of_the_job),
        TEST(bad_slurm_variables_are_refused_by_name),
        TEST(pbs_has_a_line_for_each_slot),
        TEST(lsf_is_read_in_each_of_its_forms),
        TEST(grid_engine_slots_add_up_over_queues),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, remove_scratch_folder);
}
