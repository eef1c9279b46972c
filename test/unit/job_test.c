#include <sys/wait.h>

#include "orted/job/report.h"
#include "orted/job/state.h"
#include "test/unit/support.h"

enum { MAX_RANKS = 60, DAEMONS = 6 };

/* Regular placements, with none, a few or many ranks out of line. Returns the size. */
static uint32_t place_randomly(unsigned *seed, uint32_t *daemon_of)
{
    uint32_t size = 1 + below(seed, MAX_RANKS), first = below(seed, DAEMONS);
    uint32_t nodes = 1 + below(seed, DAEMONS), run = 1 + below(seed, 4);
    for (uint32_t rank = 0; rank < size; rank++)
        daemon_of[rank] = (first + rank / run % nodes) % DAEMONS;
    for (unsigned strays = (1U << below(seed, 7)) / 2; strays > 0; strays--) {
        uint32_t rank = below(seed, size);
        daemon_of[rank] = below(seed, DAEMONS);
    }
    return size;
}

/* As an MPI library reads it: triples of first node, nodes and ranks on each, used in a cycle. */
static void assert_pmi_places(const char *text, const uint32_t *node_of, uint32_t size)
{
    uint32_t cycle[MAX_RANKS];
    size_t length = 0;
    assert_memory_equal(text, "(vector", 7);
    text += 7;
    unsigned first, nodes, each;
    for (int used = 0; sscanf(text, ",(%u,%u,%u)%n", &first, &nodes, &each, &used) == 3;) {
        assert_true(used > 0 && length + (size_t)nodes * each <= MAX_RANKS);
        for (unsigned i = 0; i < nodes * each; i++)
            cycle[length++] = first + i / each;
        text += used;
    }
    assert_string_equal(text, ")");
    assert_true(length > 0);
    for (uint32_t rank = 0; rank < size; rank++)
        assert_int_equal(cycle[rank % length], node_of[rank]);
}

static void random_placements_come_back_from_the_map_and_from_its_pmi_form(void **state)
{
    unsigned seed = 6;
    for (int round = 0; round < 5000; round++) {
        uint32_t daemon_of[MAX_RANKS], size = place_randomly(&seed, daemon_of), seen = 0;
        struct map map;
        map_build(&map, daemon_of, size, DAEMONS);
        uint32_t *node_of = map_expand(&map, size);
        assert_non_null(node_of);
        for (uint32_t rank = 0; rank < size; rank++) {
            assert_true(node_of[rank] <= seen); /* numbered in the order of their first ranks */
            seen += node_of[rank] == seen;
            assert_int_equal(map.daemons[node_of[rank]], daemon_of[rank]);
        }
        assert_int_equal(map.node_count, seen);
        assert_null(map_expand(&map, size - 1));
        assert_null(map_expand(&map, size + 1));

        char *text = map_to_pmi(&map, 1024, true);
        assert_non_null(text);
        assert_pmi_places(text, node_of, size);
        assert_owned_text(map_to_pmi(&map, strlen(text), true), text);
        assert_null(map_to_pmi(&map, strlen(text) - 1, false));
        char *cycle = map_to_pmi(&map, strlen(text) - 1, true);
        if (cycle)
            assert_pmi_places(cycle, node_of, size);
        free(cycle);
        free(text);
        free(node_of);
        dss_free_record(&map_record, &map);
    }
}

static void a_regular_placement_is_small_at_any_size(void **state)
{
    static uint32_t daemon_of[100004];
    struct map map;
    for (uint32_t rank = 0; rank < ARRAY_LEN(daemon_of); rank++)
        daemon_of[rank] = rank / 2 % 1000;
    map_build(&map, daemon_of, ARRAY_LEN(daemon_of), 1000);
    assert_int_equal(map.block_count, 2);
    assert_owned_text(map_to_pmi(&map, 256, true), "(vector,(0,1000,2))");
    assert_null(map_to_pmi(&map, 256, false));
    dss_free_record(&map_record, &map);
}

static void a_block_that_leaves_the_nodes_or_overflows_is_refused(void **state)
{
    struct map_block bad[] = {{1, 2, 2, 1},
                              {UINT32_MAX, 2, 2, 1},
                              {0, 2, 0x80000002, 1},
                              {0, 2, 2, 0x40000001},
                              {0, 0, 4, 1}};
    for (size_t i = 0; i < ARRAY_LEN(bad); i++)
        assert_null(map_expand(&(struct map){(uint32_t[]){0, 1}, 2, &bad[i], 1}, 4));
}

static void each_state_answers_only_its_own_events(void **state)
{
    /* By state, and then by launch, stop, ranks ended and output done. */
    const enum job_state next[][4] = {
        [JOB_WAITING] = {JOB_RUNNING, JOB_DONE, JOB_WAITING, JOB_WAITING},
        [JOB_RUNNING] = {JOB_RUNNING, JOB_ENDING, JOB_DRAINING, JOB_RUNNING},
        [JOB_ENDING] = {JOB_ENDING, JOB_ENDING, JOB_DRAINING, JOB_ENDING},
        [JOB_DRAINING] = {JOB_DRAINING, JOB_DRAINING, JOB_DRAINING, JOB_DONE},
        [JOB_DONE] = {JOB_DONE, JOB_DONE, JOB_DONE, JOB_DONE},
    };
    for (enum job_state from = 0; from <= JOB_DONE; from++) {
        for (enum job_event event = 0; event <= ON_OUTPUT_DONE; event++) {
            enum job_state to = from;
            assert_int_equal(job_state_advance(&to, event), next[from][event] != from);
            assert_int_equal(to, next[from][event]);
        }
    }
}

/* Judges a report on rank 1, which runs on node 1, whose daemon is 0. */
static void assert_judged(enum rank_event event, int code, const char *text, int status,
                          const char *expected)
{
    const struct host hosts[] = {{.name = (char[]){"a"}}, {.name = (char[]){"b"}}};
    const struct job job = {
        .plan.map.daemons = (uint32_t[]){1, 0}, .node_of = (uint32_t[]){0, 1}, .hosts = hosts};
    struct rank_report report = {.rank = 1,
                                 .pid = 77,
                                 .event = (uint8_t)event,
                                 .code = code,
                                 .seconds = 1.5,
                                 .text = xstrdup(text)};
    struct error words = {""};
    assert_int_equal(report_judge(&job, &report, &words), status);
    assert_string_equal(words.text, expected);
    free(report.text);
}

#define RANK "rank 1 (pid 77 on a) "

static void a_failed_rank_gives_the_status_that_a_shell_would(void **state)
{
    assert_judged(RANK_EXITED, W_EXITCODE(3, 0), NULL, 3, RANK "exited with 3 after 1.5 s");
    assert_judged(RANK_EXITED, SIGSEGV | WCOREFLAG, NULL, 139,
                  RANK "was killed by SIGSEGV after 1.5 s");
    assert_judged(RANK_NOT_STARTED, 127, "no file", 127, "cannot start rank 1 on a: no file");
    assert_judged(RANK_UNKILLABLE, 0, NULL, 125,
                  RANK "cannot be killed, and is left behind after 1.5 s");
}

static void an_abort_never_looks_like_success(void **state)
{
    assert_judged(RANK_ABORTED, 7, "why", 7, RANK "aborted the job with code 7 after 1.5 s: why");
    assert_judged(RANK_ABORTED, -1, NULL, 255, RANK "aborted the job with code -1 after 1.5 s");
    assert_judged(RANK_ABORTED, 0, NULL, 1, RANK "aborted the job with code 0 after 1.5 s");
    assert_judged(RANK_ABORTED, 256, NULL, 1, RANK "aborted the job with code 256 after 1.5 s");
}

static void other_reports_are_no_failure(void **state)
{
    assert_judged(RANK_EXITED, 0, NULL, 0, "");
    assert_judged(RANK_DROPPED, 9, NULL, 0, "");
    assert_judged(RANK_FIRST_JOINED, 9, NULL, 0, "");
    assert_judged(RANK_LAST_LEFT, 9, NULL, 0, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_placements_come_back_from_the_map_and_from_its_pmi_form),
        cmocka_unit_test(a_regular_placement_is_small_at_any_size),
        cmocka_unit_test(a_block_that_leaves_the_nodes_or_overflows_is_refused),
        cmocka_unit_test(each_state_answers_only_its_own_events),
        cmocka_unit_test(a_failed_rank_gives_the_status_that_a_shell_would),
        cmocka_unit_test(an_abort_never_looks_like_success),
        cmocka_unit_test(other_reports_are_no_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
