/* What comes from another process: typed buffers, messages and PMI-1. */
#include "orted/job/policy.h"
#include "orted/pmi/pmi1_request.h"
#include "orted/pmi/pmi1_spawn.h"
#include "orted/rml/compress.h"
#include "test/fuzz/fuzz.h"
#include "test/unit/message_samples.h"

#define MAX_RANKS 100000 /* more only take longer */

static FILE *nowhere(void)
{
    static FILE *file;
    if (!file)
        file = fopen("/dev/null", "we");
    return file;
}

static void exercise_value(struct dss_value *value, bool described)
{
    struct dss_value copy, again;
    struct dss_buffer packed = {.described = described};
    dss_print(nowhere(), DSS_VALUE, value);
    dss_copy(DSS_VALUE, &copy, value);
    dss_pack(&packed, DSS_VALUE, &copy);
    REQUIRE(dss_unpack(&packed, DSS_VALUE, &again, NULL));
    REQUIRE(dss_compare(DSS_VALUE, value, &again) == 0);
    dss_free(DSS_VALUE, &again);
    dss_free(DSS_VALUE, &copy);
    dss_buffer_clear(&packed);
}

/* A value names its own type, so it reaches them all. */
static void fuzz_dss(const struct input *input)
{
    for (int described = 0; described < 2; described++) {
        struct dss_buffer buffer = dss_view(input->data, input->size, described);
        struct dss_value value;
        struct error err;
        if (described)
            dss_print_buffer(nowhere(), &buffer);
        while (dss_unpack(&buffer, DSS_VALUE, &value, &err)) {
            exercise_value(&value, described);
            dss_free(DSS_VALUE, &value);
        }
    }
}

static void add_values(void)
{
    static uint64_t zeroes[128];
    for (dss_type type = DSS_BYTE; type <= (dss_type)DSS_NODE_STATS; type++) {
        for (int described = 0; described < 2; described++) {
            struct dss_buffer buffer = {.described = described};
            dss_pack(&buffer, DSS_VALUE, &(struct dss_value){type, zeroes});
            add_seed(buffer.data, buffer.size);
            dss_buffer_clear(&buffer);
        }
    }
}

static void read_policies(const struct job_spec *spec)
{
    struct policy *policies = policies_parse(spec, &(struct error){""});
    policies_free(policies, spec->app_count);
}

static void exercise_job(const struct job *job)
{
    const struct job_spec *spec = &job->plan.spec;
    for (uint32_t rank = 0; rank < job->size; rank += 1 + rank / 8) {
        const struct app *own = &spec->apps[job_app_of(job, rank)];
        fprintf(nowhere(), "%zu %s", strlen(own->argv.items[0]) + strlen(own->folder),
                job_node_name(job, job->node_of[rank]));
        REQUIRE(job_find_local(job, rank, &(uint32_t){0}) == (job->node_of[rank] == job->node));
    }
    for (size_t i = 0; i < spec->share_count; i++)
        free(share_path(spec, i, job->plan.name));
    free(strv_join(&spec->env, ""));
    free(map_to_pmi(&job->plan.map, 1024, true));
    read_policies(spec);
}

static void exercise_plan(struct job_plan *decoded)
{
    static const struct host hosts[] = {{.name = one}, {.name = two}, {.name = three}};
    if (job_spec_size(&decoded->spec) > MAX_RANKS)
        return;
    struct job *job = job_create(decoded, hosts, ARRAY_LEN(hosts), 1, &(struct error){""});
    if (job)
        exercise_job(job);
    job_destroy(job);
}

static void require_same_encoding(struct envelope envelope, const union message *message,
                                  const struct input *input)
{
    size_t size;
    struct frame *frame = message_encode(envelope, message);
    const uint8_t *data = frame_data(frame, &size);
    REQUIRE(envelope.described || (size == input->size && memcmp(data, input->data, size) == 0));
    frame_release(frame);
}

static void fuzz_message(const struct input *input)
{
    struct envelope envelope;
    union message message;
    if (!message_decode(input->data, input->size, &envelope, &message, &(struct error){""}))
        return;
    require_same_encoding(envelope, &message, input);
    if (envelope.type == MSG_COMPRESSED)
        free(compress_restore(&message.compressed));
    if (envelope.type == MSG_SUBMIT && job_spec_is_whole(&message.submit.spec))
        read_policies(&message.submit.spec);
    if (envelope.type == MSG_LAUNCH)
        exercise_plan(&message.launch);
    for (size_t i = 0; envelope.type == MSG_KIN_ANSWER && i < message.kin_answer.plan_count; i++)
        exercise_plan(&message.kin_answer.plans[i]);
    message_free(envelope.type, &message);
}

static void add_message(uint8_t type, const void *body)
{
    size_t size;
    struct frame *frame = message_encode((struct envelope){.type = type}, body);
    const uint8_t *data = frame_data(frame, &size);
    add_seed(data, size);
    frame_release(frame);
}

static void add_messages(void)
{
    for (uint8_t type = 0; type < (uint8_t)MESSAGE_TYPES; type++)
        add_message(type, &samples[type]);
    struct job_plan sound = {.name = one, .spec = SPEC};
    map_build(&sound.map, (uint32_t[]){1, 2, 1, 0}, app.count, 3);
    add_message(MSG_LAUNCH, &sound);
    dss_free_record(&map_record, &sound.map);
}

static void fuzz_pmi1(const struct input *input)
{
    struct pmi1_spawn spawn = {0};
    for (char *rest = input->text, *line; (line = strsep(&rest, "\n"));) {
        struct pmi1_request request;
        if (!pmi1_spawn_wants(&spawn, line)) {
            pmi1_request_parse(&request, line);
            REQUIRE(!strchr(pmi1_request_get(&request, "cmd"), ' '));
        } else if (pmi1_spawn_add_line(&spawn, line)) {
            REQUIRE(spawn.is_invalid || spawn.request.spec.apps->argv.count > 0);
            pmi1_spawn_clear(&spawn);
        }
    }
    pmi1_spawn_clear(&spawn);
}

const struct target wire_targets[] = {
    {"dss", fuzz_dss, add_values, {0}},
    {"message", fuzz_message, add_messages, {0}},
    {"pmi1",
     fuzz_pmi1,
     NULL,
     {"cmd=put kvsname=a key=b value=c d\ncmd=abort exitcode=1 message=no",
      "mcmd=spawn\nnprocs=2\nexecname=a\ntotspawns=1\narg1=b\npreput_key_0=k\npreput_val_0=v\n"
      "info_key_0=path\ninfo_val_0=p\nendcmd"}},
    {0},
};
