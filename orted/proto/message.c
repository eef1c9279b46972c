#include "orted/proto/message.h"

#include <stdlib.h>
#include <string.h>

#include "opal/util/log.h"

/* clang-format off */
static const struct dss_record envelope_record = DSS_RECORD(struct envelope,
    DSS_FIELD(struct envelope, type, DSS_BYTE),
    DSS_FIELD(struct envelope, described, DSS_BOOL),
    DSS_FIELD(struct envelope, from, DSS_UINT32),
    DSS_FIELD(struct envelope, to, DSS_UINT32));

static const struct dss_record submit = DSS_RECORD(struct msg_submit,
    DSS_STRV(struct msg_submit, settings),
    DSS_NESTED(struct msg_submit, spec, job_spec_record));

static const struct dss_record signal = DSS_RECORD(struct msg_signal,
    DSS_FIELD(struct msg_signal, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_signal, signal, DSS_INT32),
    DSS_FIELD(struct msg_signal, from_terminal, DSS_BOOL),
    DSS_FIELD(struct msg_signal, ends_job, DSS_BOOL));

static const struct dss_record status = DSS_RECORD(struct msg_status,
    DSS_FIELD(struct msg_status, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_status, status, DSS_STATUS),
    DSS_FIELD(struct msg_status, text, DSS_STRING));

static const struct dss_record contact = DSS_RECORD(struct msg_contact,
    DSS_FIELD(struct msg_contact, daemon, DSS_UINT32),
    DSS_STRV(struct msg_contact, addresses));

static const struct dss_record boot = DSS_RECORD(struct msg_boot,
    DSS_STRV(struct msg_boot, settings),
    DSS_FIELD(struct msg_boot, name, DSS_STRING),
    DSS_FIELD(struct msg_boot, name_variable, DSS_STRING),
    DSS_FIELD(struct msg_boot, key, DSS_BYTES),
    DSS_NESTED(struct msg_boot, contact, contact),
    DSS_FIELD(struct msg_boot, falls_back, DSS_BOOL));

static const struct dss_record hello = DSS_RECORD(struct msg_hello,
    DSS_FIELD(struct msg_hello, name, DSS_STRING));

static const struct dss_record host = DSS_RECORD(struct host,
    DSS_TEXT(struct host, name),
    DSS_FIELD(struct host, user, DSS_STRING),
    DSS_FIELD(struct host, port, DSS_UINT16),
    DSS_FIELD(struct host, cpus_per_slot, DSS_UINT32));

static const struct dss_record welcome = DSS_RECORD(struct msg_welcome,
    DSS_FIELD(struct msg_welcome, daemon, DSS_UINT32),
    DSS_FIELD(struct msg_welcome, fanout, DSS_UINT32),
    DSS_FIELD(struct msg_welcome, survey, DSS_BYTE),
    DSS_NESTED_ARRAY(struct msg_welcome, hosts, host_count, host));

static const struct dss_record kind = DSS_RECORD(struct node_kind,
    DSS_FIELD(struct node_kind, signature, DSS_UINT64),
    DSS_FIELD(struct node_kind, topology, DSS_STRING),
    DSS_ARRAY(struct node_kind, daemons, daemon_count, DSS_UINT32));

static const struct dss_record ready = DSS_RECORD(struct msg_ready,
    DSS_FIELD(struct msg_ready, devices, DSS_UINT32),
    DSS_NESTED_ARRAY(struct msg_ready, kinds, kind_count, kind));

static const struct dss_record waiting = DSS_RECORD(struct msg_waiting,
    DSS_ARRAY(struct msg_waiting, daemons, count, DSS_UINT32));

static const struct dss_record lost = DSS_RECORD(struct msg_lost,
    DSS_FIELD(struct msg_lost, daemon, DSS_UINT32),
    DSS_FIELD(struct msg_lost, text, DSS_STRING),
    DSS_FIELD(struct msg_lost, root_might_start_it, DSS_BOOL),
    DSS_ARRAY(struct msg_lost, finished_jobs, finished_count, DSS_JOB_ID));

static const struct dss_record compressed = DSS_RECORD(struct msg_compressed,
    DSS_FIELD(struct msg_compressed, size, DSS_UINT32),
    DSS_FIELD(struct msg_compressed, data, DSS_BYTES));

static const struct dss_record reports = DSS_RECORD(struct msg_reports,
    DSS_FIELD(struct msg_reports, job, DSS_JOB_ID),
    DSS_NESTED_ARRAY(struct msg_reports, reports, count, rank_report_record));

static const struct dss_record output = DSS_RECORD(struct msg_output,
    DSS_FIELD(struct msg_output, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_output, rank, DSS_RANK),
    DSS_FIELD(struct msg_output, stream, DSS_BYTE),
    DSS_FIELD(struct msg_output, continues, DSS_BOOL),
    DSS_FIELD(struct msg_output, yields, DSS_BOOL),
    DSS_FIELD(struct msg_output, is_last, DSS_BOOL),
    DSS_FIELD(struct msg_output, data, DSS_BYTES));

static const struct dss_record credit = DSS_RECORD(struct msg_credit,
    DSS_FIELD(struct msg_credit, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_credit, flow, DSS_BYTE),
    DSS_FIELD(struct msg_credit, bytes, DSS_UINT64));

static const struct dss_record input = DSS_RECORD(struct msg_stdin,
    DSS_FIELD(struct msg_stdin, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_stdin, data, DSS_BYTES));

static const struct dss_record collective = DSS_RECORD(struct msg_collective,
    DSS_FIELD(struct msg_collective, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_collective, kind, DSS_BYTE),
    DSS_ARRAY(struct msg_collective, ranks, rank_count, DSS_RANK),
    DSS_FIELD(struct msg_collective, is_partial, DSS_BOOL),
    DSS_FIELD(struct msg_collective, data, DSS_BYTES),
    DSS_FIELD(struct msg_collective, name, DSS_STRING));

static const struct dss_record modex = DSS_RECORD(struct msg_modex,
    DSS_FIELD(struct msg_modex, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_modex, request, DSS_UINT32),
    DSS_FIELD(struct msg_modex, rank, DSS_RANK),
    DSS_FIELD(struct msg_modex, status, DSS_STATUS),
    DSS_FIELD(struct msg_modex, data, DSS_BYTES),
    DSS_FIELD(struct msg_modex, asker, DSS_JOB_ID));

static const struct dss_record spawn = DSS_RECORD(struct msg_spawn,
    DSS_FIELD(struct msg_spawn, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_spawn, request, DSS_UINT32),
    DSS_FIELD(struct msg_spawn, rank, DSS_RANK),
    DSS_NESTED(struct msg_spawn, spec, job_spec_record));

static const struct dss_record meet = DSS_RECORD(struct msg_meet,
    DSS_FIELD(struct msg_meet, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_meet, request, DSS_UINT32),
    DSS_FIELD(struct msg_meet, kind, DSS_BYTE),
    DSS_STRV(struct msg_meet, jobs),
    DSS_ARRAY(struct msg_meet, ranks, rank_count, DSS_RANK),
    DSS_FIELD(struct msg_meet, timeout, DSS_DOUBLE),
    DSS_FIELD(struct msg_meet, data, DSS_BYTES));

static const struct dss_record kin_answer = DSS_RECORD(struct msg_kin_answer,
    DSS_FIELD(struct msg_kin_answer, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_kin_answer, request, DSS_UINT32),
    DSS_FIELD(struct msg_kin_answer, end, DSS_BYTE),
    DSS_FIELD(struct msg_kin_answer, name, DSS_STRING),
    DSS_FIELD(struct msg_kin_answer, data, DSS_BYTES),
    DSS_NESTED_ARRAY(struct msg_kin_answer, plans, plan_count, job_plan_record));

static const struct dss_record event = DSS_RECORD(struct msg_event,
    DSS_FIELD(struct msg_event, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_event, code, DSS_STATUS),
    DSS_FIELD(struct msg_event, source, DSS_RANK),
    DSS_FIELD(struct msg_event, info, DSS_BYTES));

static const struct dss_record deaths = DSS_RECORD(struct msg_deaths,
    DSS_FIELD(struct msg_deaths, job, DSS_JOB_ID),
    DSS_ARRAY(struct msg_deaths, ranks, count, DSS_RANK));

static const struct dss_record control = DSS_RECORD(struct msg_control,
    DSS_FIELD(struct msg_control, job, DSS_JOB_ID),
    DSS_FIELD(struct msg_control, signal, DSS_INT32),
    DSS_ARRAY(struct msg_control, ranks, count, DSS_RANK));
/* clang-format on */

static const struct {
    const char *name;
    const struct dss_record *record;
    enum link_lane lane;
    bool is_private; /* holds the key or the environment, so it is never printed */
} types[MESSAGE_TYPES] = {
    [MSG_SUBMIT] = {"submit", &submit, LINK_CONTROL, true},
    [MSG_INTERRUPT] = {"interrupt", &signal, LINK_CONTROL, false},
    [MSG_STDIN_WANTED] = {"stdin wanted", &status, LINK_CONTROL, false},
    [MSG_PROGRESS] = {"progress", &status, LINK_CONTROL, false},
    [MSG_DONE] = {"done", &status, LINK_CONTROL, false},
    [MSG_START_FROM_ROOT] = {"start from root", &status, LINK_CONTROL, false},
    [MSG_NOTE] = {"note", &status, LINK_CONTROL, false},
    [MSG_START] = {"start", &submit, LINK_CONTROL, true},
    [MSG_STOP] = {"stop", &status, LINK_CONTROL, false},
    [MSG_KILL] = {"kill", &signal, LINK_CONTROL, false},
    [MSG_ASK] = {"ask", &msg_ask_record, LINK_CONTROL, false},
    [MSG_CENSUS] = {"census", &msg_census_record, LINK_CONTROL, true},
    [MSG_WATCH] = {"watch", &status, LINK_CONTROL, false},
    [MSG_BOOT] = {"boot", &boot, LINK_CONTROL, true},
    [MSG_HELLO] = {"hello", &hello, LINK_CONTROL, false},
    [MSG_REDIRECT] = {"redirect", &contact, LINK_CONTROL, false},
    [MSG_WELCOME] = {"welcome", &welcome, LINK_CONTROL, false},
    [MSG_LISTENING] = {"listening", &contact, LINK_CONTROL, false},
    [MSG_READY] = {"ready", &ready, LINK_CONTROL, false},
    [MSG_WAITING] = {"waiting", &waiting, LINK_CONTROL, false},
    [MSG_LOST] = {"lost", &lost, LINK_CONTROL, false},
    [MSG_STEP_SIGNAL] = {"step signal", &signal, LINK_CONTROL, false},
    [MSG_COMPRESSED] = {"compressed", &compressed, LINK_CONTROL, true},
    [MSG_PROBE] = {"probe", &msg_probe_record, LINK_CONTROL, false},
    [MSG_READINGS] = {"readings", &msg_readings_record, LINK_CONTROL, false},
    [MSG_LAUNCH] = {"launch", &job_plan_record, LINK_CONTROL, true},
    [MSG_SIGNAL] = {"signal", &signal, LINK_CONTROL, false},
    [MSG_RESUME] = {"resume", &status, LINK_CONTROL, false},
    [MSG_FREE] = {"free", &status, LINK_CONTROL, false},
    [MSG_REPORTS] = {"reports", &reports, LINK_CONTROL, false},
    [MSG_FAILED] = {"failed", &status, LINK_CONTROL, false},
    [MSG_OUTPUT] = {"output", &output, LINK_BULK, false},
    [MSG_OUTPUT_END] = {"output end", &credit, LINK_BULK, false},
    [MSG_OUTPUT_CREDIT] = {"output credit", &credit, LINK_CONTROL, false},
    [MSG_STDIN] = {"stdin", &input, LINK_BULK, true},
    [MSG_STDIN_TAKEN] = {"stdin taken", &credit, LINK_CONTROL, false},
    [MSG_SHARE] = {"share", &input, LINK_BULK, true},
    [MSG_SHARE_TAKEN] = {"share taken", &credit, LINK_CONTROL, false},
    [MSG_CONTRIBUTION] = {"contribution", &collective, LINK_CONTROL, false},
    [MSG_RELEASE] = {"release", &collective, LINK_CONTROL, false},
    [MSG_SPAWN] = {"spawn", &spawn, LINK_CONTROL, true},
    [MSG_MEET] = {"meet", &meet, LINK_CONTROL, true},
    [MSG_KIN_ANSWER] = {"kin answer", &kin_answer, LINK_CONTROL, true},
    [MSG_MODEX_REQUEST] = {"modex request", &modex, LINK_CONTROL, false},
    [MSG_MODEX_REPLY] = {"modex reply", &modex, LINK_CONTROL, false},
    [MSG_EVENT] = {"event", &event, LINK_CONTROL, false},
    [MSG_DEATHS] = {"deaths", &deaths, LINK_CONTROL, false},
    [MSG_CONTROL] = {"control", &control, LINK_CONTROL, false},
    [MSG_NAME_REQUEST] = {"name request", &msg_names_record, LINK_CONTROL, false},
    [MSG_NAME_REPLY] = {"name reply", &msg_names_record, LINK_CONTROL, false},
};

enum link_lane message_lane(enum message_type type)
{
    return types[type].lane;
}

struct frame *message_encode(struct envelope envelope, const void *body)
{
    struct dss_buffer buffer = {0};
    envelope.described = log_is_verbose();
    dss_pack_record(&buffer, &envelope_record, &envelope);
    buffer.described = envelope.described;
    dss_pack_record(&buffer, types[envelope.type].record, body);
    struct frame *frame = frame_create(buffer.data, buffer.size);
    dss_buffer_clear(&buffer);
    return frame;
}

void message_send(struct link *link, enum message_type type, const void *body)
{
    struct frame *frame =
        message_encode((struct envelope){.type = (uint8_t)type, .to = TO_NEIGHBOUR}, body);
    link_send(link, frame, message_lane(type));
    frame_release(frame);
}

static bool unpack_envelope(struct dss_buffer *buffer, struct envelope *envelope, struct error *err)
{
    return dss_unpack_record(buffer, &envelope_record, envelope, err) &&
           (envelope->type < MESSAGE_TYPES ||
            error_set(err, "there is no message type %u", envelope->type));
}

bool message_open(const uint8_t *data, size_t size, struct envelope *envelope, struct error *err)
{
    struct dss_buffer buffer = dss_view(data, size, false);
    return unpack_envelope(&buffer, envelope, err);
}

bool message_decode(const uint8_t *data, size_t size, struct envelope *envelope,
                    union message *message, struct error *err)
{
    struct dss_buffer buffer = dss_view(data, size, false);
    if (!unpack_envelope(&buffer, envelope, err))
        return false;
    buffer.described = envelope->described;
    if (!dss_unpack_record(&buffer, types[envelope->type].record, message, err))
        return false;
    if (buffer.cursor == size)
        return true;
    message_free(envelope->type, message);
    return error_set(err, "a %s message has bytes left over", types[envelope->type].name);
}

void message_free(enum message_type type, void *body)
{
    dss_free_record(types[type].record, body);
}

static void log_message(const struct envelope *envelope, const union message *message)
{
    char text[400] = "";
    FILE *out = must_have(fmemopen(text, sizeof text - 1, "w"));
    if (!types[envelope->type].is_private)
        dss_print_record(out, types[envelope->type].record, message);
    fclose(out);
    log_debug("%s from daemon %u %s", types[envelope->type].name, envelope->from, text);
}

void message_receive(struct link *link, const uint8_t *data, size_t size, message_fn *fn, void *arg)
{
    struct envelope envelope;
    union message message;
    struct error err;
    if (!message_decode(data, size, &envelope, &message, &err)) {
        error_set(&err, "it sent a damaged message: %s", err.text);
        link_fail(link, err.text);
        return;
    }
    if (log_is_verbose())
        log_message(&envelope, &message);
    fn(arg, &envelope, &message);
    message_free(envelope.type, &message);
}
