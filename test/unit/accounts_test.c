#include <inttypes.h>

#include "opal/util/size.h"
#include "orted/job/hang.h"
#include "orted/job/limits.h"
#include "orted/sensor/tally.h"
#include "test/unit/support.h"

static void a_size_is_its_number_times_its_unit_or_is_refused(void **state)
{
    static const char *const prefixes[] = {"", "k", "M", "g", "T", "p"}, *const units[] = {"", "B",
                                                                                           "w"};
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        unsigned prefix = below(&seed, ARRAY_LEN(prefixes)), unit = below(&seed, ARRAY_LEN(units));
        uint64_t number = (uint64_t)below(&seed, 1000) << below(&seed, 54), size;
        long double expected =
            (long double)number * (long double)(1ULL << 10 * prefix) * (unit == 2 ? 8 : 1);
        char text[40];
        snprintf(text, sizeof text, "%" PRIu64 "%s%s", number, prefixes[prefix], units[unit]);
        assert_int_equal(size_parse(text, &size), expected < 0x1p63L);
        if (expected < 0x1p63L)
            assert_int_equal(size, (uint64_t)expected);
    }
}

static void the_last_factor_that_names_a_host_holds(void **state)
{
    static const char list[] = "2,n[1-3,7]:0.5,n7:4";
    double factor;
    assert_true(limits_find_factor(NULL, "n1", &factor) && factor == 1);
    assert_true(limits_find_factor(list, "n4", &factor) && factor == 2);
    assert_true(limits_find_factor(list, "N2", &factor) && factor == 0.5);
    assert_true(limits_find_factor(list, "n7", &factor) && factor == 4);
    static const char *const bad[] = {"0", "-1", "a:", "1,", "n[1:2", "inf", "1e3", "a"};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_false(limits_find_factor(bad[i], NULL, &factor));
}

static const struct orted_counter *add_reading(struct tally *tally, uint64_t received,
                                               bool has_other)
{
    struct dss_interface_stats interfaces[] = {
        {.name = (char *)"other", .received_bytes = 5},
        {.name = (char *)"eth0", .received_bytes = received}};
    struct dss_node_stats stats;
    dss_copy(DSS_NODE_STATS, &stats,
             &(struct dss_node_stats){.interfaces = interfaces + !has_other,
                                      .interface_count = 1U + has_other});
    tally_add(tally, &stats, tally->time + 2);
    const struct orted_counter *counter = &tally->sample.counters[has_other ? 6 : 0];
    assert_string_equal(counter->device, "eth0");
    assert_string_equal(counter->name, "received_bytes");
    return counter;
}

static void a_total_survives_wraps_and_resets_and_devices_that_come_and_go(void **state)
{
    static const uint64_t masks[] = {UINT32_MAX, UINT64_MAX};
    unsigned seed = 2;
    for (size_t width = 0; width < ARRAY_LEN(masks); width++) {
        struct tally tally = {0};
        uint64_t reading = masks[width] - 1000, total = 0;
        assert_int_equal(add_reading(&tally, reading, false)->total, 0);
        for (int round = 1; round <= 500; round++) {
            uint64_t step = below(&seed, 1 << 28);
            bool resets = step < reading && reading < UINT32_MAX / 2 && below(&seed, 20) == 0;
            reading = resets ? step : (reading + step) & masks[width];
            total += step;
            const struct orted_counter *counter = add_reading(&tally, reading, below(&seed, 2));
            assert_int_equal(counter->difference, step);
            assert_int_equal(counter->total, total);
            assert_true(tally.sample.interval == 2 && tally.sample.total_interval == 2 * round);
        }
        tally_restart(&tally);
        assert_int_equal(add_reading(&tally, reading + 7, true)->total, 7);
        tally_clear(&tally);
    }
}

static void a_disk_has_eleven_counters_and_a_port_its_errors(void **state)
{
    struct dss_disk_stats disk = {.name = (char *)"sda", .ios_in_progress = 3};
    struct dss_counter error = {(char *)"symbol_error", 9};
    struct dss_port_stats port = {
        .device = (char *)"mlx5_0", .port = 1, .errors = &error, .error_count = 1};
    struct dss_node_stats stats;
    struct tally tally = {0};
    dss_copy(
        DSS_NODE_STATS, &stats,
        &(struct dss_node_stats){.disks = &disk, .disk_count = 1, .ports = &port, .port_count = 1});
    tally_add(&tally, &stats, 1);
    const struct orted_counter *counters = tally.sample.counters;
    assert_int_equal(tally.sample.counter_count, 11 + 4 + 1);
    assert_true(counters[8].is_gauge && counters[8].total == 3);
    assert_string_equal(counters[15].device, "mlx5_0/1");
    assert_string_equal(counters[15].name, "symbol_error");
    tally_clear(&tally);
}

static void the_states_of_many_ranks_fit_in_a_line(void **state)
{
    struct hang hang = {0};
    struct error words = {"late"};
    for (uint32_t rank = 0; rank < 4000; rank++)
        hang_note(&hang, &(struct rank_reading){
                             .total = {.name.rank = rank, .state = rank % 400 ? 'S' : 'R'},
                             .phase = RANK_RUNNING});
    hang_describe(&hang, 4002, &words);
    assert_contains(words.text, "late; running: ranks 0,400,800,1200,1600,2000,2400,2800 and 2 "
                                "more; sleeping: ranks 1-399,");
    assert_contains(words.text, "; on nodes that do not answer: ranks 4000-4001");
    hang_clear(&hang);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_is_its_number_times_its_unit_or_is_refused),
        cmocka_unit_test(the_last_factor_that_names_a_host_holds),
        cmocka_unit_test(a_total_survives_wraps_and_resets_and_devices_that_come_and_go),
        cmocka_unit_test(a_disk_has_eleven_counters_and_a_port_its_errors),
        cmocka_unit_test(the_states_of_many_ranks_fit_in_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
