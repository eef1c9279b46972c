#ifndef TEST_UNIT_MESSAGE_SAMPLES_H
#define TEST_UNIT_MESSAGE_SAMPLES_H

#include "orted/proto/message.h"

/* A sample of each message, in which no field is zero, so that one left out of a table shows. */
static char one[] = "one", two[] = "two", three[] = "three";
static char *words[] = {one, two, three};
static uint32_t ids[] = {3, 5, 8};
static uint8_t bytes[] = {0, 255, '\n', 7};
static struct app app = {{words, 3},  {words + 1, 2}, one, 4, .inherited = {words, 1},
                         .pset = two, .preloaded = 1};
static struct map_block block = {1, 2, 3, 4};
static struct host host = {.name = one, .user = two, .port = 2222};
static struct dss_proc_stats process = {.pid = 7, .command = one};
static struct rank_reading reading = {{.pid = 1}, one, two, 1,        2, 3,    4.5,  6,
                                      7.5,        8,   9,   &process, 1, true, three};
static struct share share = {one, two, 3, 4, true};
static struct segment_listing segment = {1, 2, one, two, 3, 4, true};
static struct query_answer answer = {one, true};
static struct orted_counter counter = {one, two, three, 4, 5, true};
static struct census_node census_node = {
    one, 4, 3, true, true, true, {{.load1 = 1}, &counter, 1, 2, 3}, &answer, 1, &segment, 1};
static struct census_job census_job = {1, 2, 3, true, 4.5, {words, 2}, one, &reading, 1};
static struct job_plan plan = {.id = 1, .name = one};
static struct node_kind kind = {UINT64_MAX - 1, one, ids, 3};
static struct name name = {one, two, {bytes, sizeof bytes}, three, 4};
static struct rank_report report = {
    1, 2, RANK_EXITED, WIREUP_JOINED, 3, -5, 6.5, one, two, {1.5, 2, 3, 4, 5.5, 6, 7}, true, 8};

/* clang-format off */
#define DATA {bytes, sizeof bytes}
#define SPEC {.apps = &app, .app_count = 1, .env = {words, 2}, .folder = two, .umask = 022, \
              .terminal_group = 9, .number = 4, .parent = one, .parent_rank = 2, .keys = {words, 1}, \
              .oversubscribe = true, .stdin_rank = STDIN_ALL, \
              .tag_output = true, .timestamp_output = true, .output_folder = three, \
              .tag_pattern = one, .stdout_pattern = two, .stderr_pattern = three, \
              .hides_stdout = true, .hides_stderr = true, .merges_stderr = true, \
              .timeout = 1.5, .grace = 2.5, .keep_going = true, .tolerates_faults = true, \
              .stops_on_exec = true, .stops_in_init = true, .is_accounted = true, \
              .shares = &share, .share_count = 1, .shm_quota = 5, \
              .traces_stacks = true, .limits = {255, {1, 2, 3, 4, 5, 6, 7, 8}}}
#define SIGNAL {.signal = {1, 15, true, true}}
#define STATUS {.status = {1, -2, one}}
#define CONTACT {.contact = {1, {words, 2}}}
#define CREDIT {.credit = {1, 2, CREDIT_CLOSED}}
#define COLLECTIVE {.collective = {1, 2, ids, 3, true, DATA, one}}
#define NAMES {.names = {1, 2, 3, 4, 5, 6, 7, 8, 9.5, &name, 1}}
#define MODEX {.modex = {1, 2, 3, -4, DATA, 5}}

static const union message samples[MESSAGE_TYPES] = {
    [MSG_SUBMIT] = {.submit = {{words, 1}, SPEC}},
    [MSG_INTERRUPT] = SIGNAL,
    [MSG_STDIN_WANTED] = STATUS,
    [MSG_PROGRESS] = STATUS,
    [MSG_DONE] = STATUS,
    [MSG_START_FROM_ROOT] = STATUS,
    [MSG_NOTE] = STATUS,
    [MSG_START] = {.submit = {{words, 1}, SPEC}},
    [MSG_STOP] = STATUS,
    [MSG_KILL] = SIGNAL,
    [MSG_ASK] = {.ask = {{1, 2, 3, {words, 2}}, one, two, true, true, 4.5}},
    [MSG_CENSUS] = {.census = {1, one, 2.5, &census_node, 1, &census_job, 1}},
    [MSG_BOOT] = {.boot = {{words, 1}, one, two, DATA, {1, {words, 2}}}},
    [MSG_HELLO] = {.hello = {one}},
    [MSG_REDIRECT] = CONTACT,
    [MSG_WELCOME] = {.welcome = {1, 2, true, &host, 1}},
    [MSG_LISTENING] = CONTACT,
    [MSG_READY] = {.ready = {1, &kind, 1}},
    [MSG_WAITING] = {.waiting = {ids, 3}},
    [MSG_LOST] = {.lost = {1, one, true, ids, 3}},
    [MSG_STEP_SIGNAL] = SIGNAL,
    [MSG_COMPRESSED] = {.compressed = {1, DATA}},
    [MSG_LAUNCH] = {.launch = {.id = 1, .name = one, .spec = SPEC, .map = {ids, 3, &block, 1},
                               .universe_size = 2, .stdio = {true, true, true, true},
                               .busy_cpus = {words, 1}, .busy_gpus = {words, 2},
                               .nodes_share_host = true,
                               .has_fabric = true, .shares_topology = true, .yield_is_chosen = true,
                               .cpu_lists = {words, 3}, .topology = two,
                               .hints = {words, 1}, .folder_variables = {words, 2}}},
    [MSG_SIGNAL] = SIGNAL,
    [MSG_PROBE] = {.probe = {1, 2, 3, {words, 2}}},
    [MSG_READINGS] = {.readings = {1, &reading, 1, {.host = one}, &answer, 1, &segment, 1}},
    [MSG_WATCH] = STATUS,
    [MSG_RESUME] = STATUS,
    [MSG_FREE] = STATUS,
    [MSG_REPORTS] = {.reports = {1, &report, 1}},
    [MSG_FAILED] = STATUS,
    [MSG_OUTPUT] = {.output = {1, 2, 1, true, true, true, DATA}},
    [MSG_OUTPUT_END] = CREDIT,
    [MSG_OUTPUT_CREDIT] = CREDIT,
    [MSG_STDIN] = {.input = {1, DATA}},
    [MSG_STDIN_TAKEN] = CREDIT,
    [MSG_SHARE] = {.input = {1, DATA}},
    [MSG_SHARE_TAKEN] = CREDIT,
    [MSG_CONTRIBUTION] = COLLECTIVE,
    [MSG_RELEASE] = COLLECTIVE,
    [MSG_SPAWN] = {.spawn = {1, 2, 3, SPEC}},
    [MSG_MEET] = {.meet = {1, 2, MEET_CONNECT, {words, 3}, ids, 3, 4.5, DATA}},
    [MSG_KIN_ANSWER] = {.kin_answer = {1, 2, 3, one, DATA, &plan, 1}},
    [MSG_MODEX_REQUEST] = MODEX,
    [MSG_MODEX_REPLY] = MODEX,
    [MSG_EVENT] = {.event = {1, -2, 3, DATA}},
    [MSG_DEATHS] = {.deaths = {1, ids, 3}},
    [MSG_CONTROL] = {.control = {1, 2, ids, 3}},
    [MSG_NAME_REQUEST] = NAMES,
    [MSG_NAME_REPLY] = NAMES,
};
/* clang-format on */

#endif
