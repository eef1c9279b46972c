/* hwloc topologies in typed buffers. */
#include <hwloc.h>

#include "opal/dss/dss.h"
#include "opal/topo/topo_dss.h"
#include "test/unit/support.h"

#define SETS(cpus) \
    "cpuset=\"" cpus "\" complete_cpuset=\"" cpus "\" nodeset=\"0x1\" complete_nodeset=\"0x1\""

/* Two CPUs of different kinds, of which only the second is allowed, and a network card. */
// clang-format off
static const char machine[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n"
    "<topology version=\"2.0\">\n"
    "<object type=\"Machine\" os_index=\"0\" " SETS("0x3") " allowed_cpuset=\"0x2\""
    " allowed_nodeset=\"0x1\">\n"
    " <object type=\"NUMANode\" os_index=\"0\" " SETS("0x3") "/>\n"
    " <object type=\"PU\" os_index=\"0\" " SETS("0x1") "/>\n"
    " <object type=\"PU\" os_index=\"1\" " SETS("0x2") "/>\n"
    " <object type=\"OSDev\" name=\"eth0\" osdev_type=\"2\"/>\n"
    "</object>\n"
    "<cpukind cpuset=\"0x1\" forced_efficiency=\"0\"/>\n"
    "<cpukind cpuset=\"0x2\" forced_efficiency=\"1\"/>\n"
    "</topology>\n";
// clang-format on

static hwloc_topology_t load_machine(void)
{
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_xmlbuffer(topology, machine, sizeof machine), 0);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    assert_int_equal(hwloc_topology_load(topology), 0);
    return topology;
}

static hwloc_topology_t round_trip(hwloc_topology_t topology, bool described)
{
    struct dss_buffer buffer = {.described = described};
    hwloc_topology_t unpacked;
    dss_pack(&buffer, DSS_TOPOLOGY, &topology);
    assert_true(dss_unpack(&buffer, DSS_TOPOLOGY, &unpacked, NULL));
    assert_int_equal(dss_compare(DSS_TOPOLOGY, &unpacked, &topology), 0);
    dss_buffer_clear(&buffer);
    return unpacked;
}

static void test_devices_kinds_and_allowed_cpus_are_kept(void **state)
{
    hwloc_topology_t topology = load_machine();
    for (int described = 0; described < 2; described++) {
        hwloc_topology_t unpacked = round_trip(topology, described);
        assert_int_equal(hwloc_get_nbobjs_by_type(unpacked, HWLOC_OBJ_PU), 2);
        assert_int_equal(hwloc_bitmap_to_ulong(hwloc_topology_get_allowed_cpuset(unpacked)), 0x2);
        assert_int_equal(hwloc_cpukinds_get_nr(unpacked, 0), 2);
        assert_string_equal(hwloc_get_next_osdev(unpacked, NULL)->name, "eth0");
        dss_free(DSS_TOPOLOGY, &unpacked);
    }
    dss_free(DSS_TOPOLOGY, &topology);
}

static void test_a_discovered_topology_equals_its_unpacked_self(void **state)
{
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    hwloc_topology_t unpacked = round_trip(topology, false);
    assert_false(hwloc_topology_is_thissystem(unpacked));
    dss_free(DSS_TOPOLOGY, &unpacked);
    dss_free(DSS_TOPOLOGY, &topology);
}

static void test_no_topology_is_a_value_too(void **state)
{
    assert_null(round_trip(NULL, false));
    assert_null(round_trip(NULL, true));
}

static void test_a_copy_is_equal_until_it_is_changed(void **state)
{
    hwloc_topology_t topology = load_machine(), copy;
    dss_copy(DSS_TOPOLOGY, &copy, &topology);
    assert_int_equal(dss_compare(DSS_TOPOLOGY, &copy, &topology), 0);
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(copy);
    assert_int_equal(hwloc_topology_allow(copy, all, NULL, HWLOC_ALLOW_FLAG_CUSTOM), 0);
    assert_int_not_equal(dss_compare(DSS_TOPOLOGY, &copy, &topology), 0);
    dss_free(DSS_TOPOLOGY, &copy);
    dss_free(DSS_TOPOLOGY, &topology);
}

static void test_a_topology_prints_as_a_summary(void **state)
{
    hwloc_topology_t topology = load_machine();
    struct dss_buffer buffer = {.described = true};
    char text[128] = "";
    dss_pack(&buffer, DSS_TOPOLOGY, &topology);
    FILE *out = fmemopen(text, sizeof text, "w");
    dss_print_buffer(out, &buffer);
    fclose(out);
    assert_string_equal(
        text, "topology: <0 packages, 1 NUMA nodes, 0 cores, 2 hardware threads, 1 allowed>\n");
    dss_buffer_clear(&buffer);
    dss_free(DSS_TOPOLOGY, &topology);
}

static void test_damage_to_any_byte_is_refused(void **state)
{
    hwloc_topology_t topology = load_machine(), unpacked;
    struct dss_buffer buffer = {.described = true};
    dss_pack(&buffer, DSS_TOPOLOGY, &topology);
    for (size_t i = 0; i < buffer.size; i++) {
        buffer.data[i] ^= 1;
        assert_false(dss_unpack(&buffer, DSS_TOPOLOGY, &unpacked, NULL));
        assert_null(unpacked);
        buffer.data[i] ^= 1;
    }
    dss_buffer_clear(&buffer);
    dss_free(DSS_TOPOLOGY, &topology);
}

static void test_text_that_is_not_a_topology_is_refused(void **state)
{
    const uint32_t fnv1a_of_a = 0xe40c292c;
    struct dss_buffer buffer = {0};
    hwloc_topology_t unpacked;
    struct error err;
    dss_pack(&buffer, DSS_UINT32, &fnv1a_of_a);
    dss_pack(&buffer, DSS_STRING, &(char *){"a"});
    assert_false(dss_unpack(&buffer, DSS_TOPOLOGY, &unpacked, &err));
    assert_string_equal(err.text, "hwloc cannot read the topology's XML");
    dss_buffer_clear(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_devices_kinds_and_allowed_cpus_are_kept),
        cmocka_unit_test(test_a_discovered_topology_equals_its_unpacked_self),
        cmocka_unit_test(test_no_topology_is_a_value_too),
        cmocka_unit_test(test_a_copy_is_equal_until_it_is_changed),
        cmocka_unit_test(test_a_topology_prints_as_a_summary),
        cmocka_unit_test(test_damage_to_any_byte_is_refused),
        cmocka_unit_test(test_text_that_is_not_a_topology_is_refused),
    };
    topo_register_dss_type();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
