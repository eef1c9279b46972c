/* Every message between `prun` and the daemons, and among the daemons.
 *
 * A frame holds an envelope, always compact, and then the message as one dss record.
 * Any change to a message needs a new number in MESSAGE_PROTOCOL. */
#ifndef ORTED_PROTO_MESSAGE_H
#define ORTED_PROTO_MESSAGE_H

#include "opal/net/link.h"
#include "orted/job/report.h"
#include "orted/proto/inspect.h"
#include "orted/proto/names.h"

#define MESSAGE_PROTOCOL "protocol 10"

/* What `prun` passes, before its first frame. The last is a pipe that it copies its stdin to,
 * but only on MSG_STDIN_WANTED: a rank on this host reads the real one. */
enum { CLIENT_STDIN, CLIENT_STDOUT, CLIENT_STDERR, CLIENT_STDIN_COPY, CLIENT_FDS };

enum message_type {
    /* between prun and the root */
    MSG_SUBMIT,
    MSG_INTERRUPT,
    MSG_STDIN_WANTED,
    MSG_PROGRESS,
    MSG_DONE,
    MSG_START_FROM_ROOT, /* the launch is failing, and worth another try with --no-tree-spawn */
    MSG_NOTE,
    /* between ortectl and the root */
    MSG_START,
    MSG_STOP, /* comes back with the pid of the guardian, which is the last to exit */
    MSG_KILL,
    MSG_ASK,
    MSG_CENSUS,
    MSG_WATCH, /* write the events to my stdout: those of one job, or for 0 all */
    /* while a daemon joins the tree */
    MSG_BOOT,
    MSG_HELLO,
    MSG_REDIRECT,
    MSG_WELCOME,
    /* about the tree */
    MSG_LISTENING,
    MSG_READY,
    MSG_WAITING,
    MSG_LOST,
    MSG_STEP_SIGNAL,
    MSG_COMPRESSED,
    MSG_PROBE,
    MSG_READINGS,
    /* about a job; each starts with its id */
    MSG_LAUNCH,
    MSG_SIGNAL,
    MSG_RESUME, /* what was held for a debugger; ortectl sends it too */
    MSG_FREE,   /* it is over, and the daemons go on */
    MSG_REPORTS,
    MSG_FAILED,
    MSG_OUTPUT,
    MSG_OUTPUT_END,
    MSG_OUTPUT_CREDIT,
    MSG_STDIN,
    MSG_STDIN_TAKEN,
    MSG_SHARE,
    MSG_SHARE_TAKEN,
    MSG_CONTRIBUTION,
    MSG_RELEASE,
    MSG_MODEX_REQUEST,
    MSG_MODEX_REPLY,
    MSG_EVENT,
    MSG_DEATHS,
    MSG_CONTROL,
    MSG_NAME_REQUEST,
    MSG_NAME_REPLY,
    MSG_SPAWN,
    MSG_MEET,
    MSG_KIN_ANSWER,
    MESSAGE_TYPES
};

/* MSG_SUBMIT, and MSG_START, which has no program */
struct msg_submit {
    struct strv settings;
    struct job_spec spec;
};

/* MSG_INTERRUPT, MSG_KILL, MSG_STEP_SIGNAL and MSG_SIGNAL */
struct msg_signal {
    uint32_t job;
    int32_t signal;
    bool from_terminal; /* so a rank in the terminal's process group has had it */
    bool ends_job;      /* SIGKILL follows after the grace time */
};

/* MSG_DONE, MSG_FAILED, and all that need no more than a job or a text */
struct msg_status {
    uint32_t job;
    int32_t status;
    char *text;
};

/* MSG_BOOT, MSG_REDIRECT and MSG_LISTENING: how to reach a daemon. */
struct msg_contact {
    uint32_t daemon;
    struct strv addresses;
};

struct msg_boot {
    struct strv settings;
    char *name;          /* the new daemon's node */
    char *name_variable; /* or the variable that holds it, when one command starts many */
    struct dss_bytes key;
    struct msg_contact contact; /* no addresses: the link that brought this is the one to use */
    bool falls_back;            /* to that link, if the addresses lead nowhere */
};

struct msg_hello {
    char *name;
};

enum survey_depth { SURVEY_NOTHING, SURVEY_CPUS, SURVEY_DEVICES };

struct msg_welcome {
    uint32_t daemon;
    uint32_t fanout;
    uint8_t survey;     /* how much each daemon must say of its node */
    struct host *hosts; /* by daemon */
    size_t host_count;
};

struct node_kind {
    uint64_t signature;
    char *topology;
    uint32_t *daemons;
    size_t daemon_count;
};

/* A whole subtree is up. */
struct msg_ready {
    uint32_t devices; /* the kinds that any of its nodes has */
    struct node_kind *kinds;
    size_t kind_count;
};

struct msg_waiting {
    uint32_t *daemons;
    size_t count;
};

struct msg_lost {
    uint32_t daemon;
    char *text;
    bool root_might_start_it; /* another daemon could not */
    uint32_t *finished_jobs;  /* those whose ranks there had ended, and whose output had come */
    size_t finished_count;
};

/* Another frame, deflated. */
struct msg_compressed {
    uint32_t size;
    struct dss_bytes data;
};

struct msg_reports {
    uint32_t job;
    struct rank_report *reports;
    size_t count;
};

/* A run of one rank's output. It ends with a line, unless that line could not wait. */
struct msg_output {
    uint32_t job;
    uint32_t rank;
    uint8_t stream;
    bool continues; /* the line was cut for its length, and the rest is on its way */
    bool yields;    /* its open line has had its chance to stay whole, and holds nobody back anew */
    bool is_last;   /* of this rank's stream */
    struct dss_bytes data;
};

/* MSG_OUTPUT_END, MSG_OUTPUT_CREDIT, MSG_STDIN_TAKEN and MSG_SHARE_TAKEN */
struct msg_credit {
    uint32_t job;
    uint8_t flow;
    uint64_t bytes; /* CREDIT_CLOSED: nobody reads any more */
};
#define CREDIT_CLOSED UINT64_MAX

/* MSG_STDIN and MSG_SHARE */
struct msg_stdin {
    uint32_t job;
    struct dss_bytes data; /* none: the end */
};

/* MSG_CONTRIBUTION and MSG_RELEASE */
struct msg_collective {
    uint32_t job;
    uint8_t kind;
    uint32_t *ranks; /* ascending; none: the whole job */
    size_t rank_count;
    bool is_partial; /* a participant ended without taking part */
    struct dss_bytes data;
    char *name; /* of a group, or NULL */
};

/* MSG_MODEX_REQUEST and MSG_MODEX_REPLY */
struct msg_modex {
    uint32_t job;
    uint32_t request;
    uint32_t rank;
    int32_t status;
    struct dss_bytes data;
    uint32_t asker; /* the job that the reply is for */
};

/* A PMIx event that a rank raised. */
struct msg_event {
    uint32_t job;
    int32_t code;
    uint32_t source;
    struct dss_bytes info; /* as libpmix packs it */
};

struct msg_deaths {
    uint32_t job;
    uint32_t *ranks;
    size_t count;
};

/* A signal that one rank sends to others. */
struct msg_control {
    uint32_t job;
    int32_t signal;
    uint32_t *ranks; /* ascending; none: the whole job */
    size_t count;
};

struct msg_spawn {
    uint32_t job;
    uint32_t request;
    uint32_t rank;
    struct job_spec spec; /* only its programs and keys */
};

enum meet_kind { MEET_FENCE, MEET_CONNECT, MEET_DISCONNECT };
#define EVERY_RANK UINT32_MAX

/* One daemon's part in a collective of several jobs. */
struct msg_meet {
    uint32_t job;
    uint32_t request;
    uint8_t kind;
    struct strv jobs; /* for each of `ranks`, the name of its job */
    uint32_t *ranks;
    size_t rank_count;
    double timeout;
    struct dss_bytes data;
};

struct msg_kin_answer {
    uint32_t job;
    uint32_t request;
    uint8_t end; /* an enum request_end */
    char *name;  /* of the spawned job */
    struct dss_bytes data;
    struct job_plan *plans; /* of those who met */
    size_t plan_count;
};

union message {
    uint32_t job;
    struct msg_submit submit;
    struct msg_signal signal;
    struct msg_status status;
    struct msg_ask ask;
    struct msg_census census;
    struct msg_probe probe;
    struct msg_readings readings;
    struct msg_contact contact;
    struct msg_boot boot;
    struct msg_hello hello;
    struct msg_welcome welcome;
    struct msg_ready ready;
    struct msg_waiting waiting;
    struct msg_lost lost;
    struct msg_compressed compressed;
    struct job_plan launch;
    struct msg_reports reports;
    struct msg_output output;
    struct msg_credit credit;
    struct msg_stdin input;
    struct msg_collective collective;
    struct msg_modex modex;
    struct msg_spawn spawn;
    struct msg_meet meet;
    struct msg_kin_answer kin_answer;
    struct msg_event event;
    struct msg_deaths deaths;
    struct msg_control control;
    struct msg_names names;
};

#define TO_NEIGHBOUR UINT32_MAX

struct envelope {
    uint8_t type;
    bool described;
    uint32_t from;
    uint32_t to; /* a daemon, or TO_NEIGHBOUR: whoever is at the other end of the link */
};

/* `body` is the struct for the envelope's type. Verbose runs send described messages. */
struct frame *message_encode(struct envelope envelope, const void *body);
enum link_lane message_lane(enum message_type type);

/* For a link that is not part of the tree. */
void message_send(struct link *link, enum message_type type, const void *body);

bool message_open(const uint8_t *data, size_t size, struct envelope *envelope, struct error *err);

/* On success the message must be freed. A receiver may take a field, by zeroing it. */
bool message_decode(const uint8_t *data, size_t size, struct envelope *envelope,
                    union message *message, struct error *err);
void message_free(enum message_type type, void *body);

typedef void message_fn(void *arg, const struct envelope *envelope, union message *message);

/* Decodes a frame from `link` for `fn`, and frees it afterwards. A bad one fails the link. */
void message_receive(struct link *link, const uint8_t *data, size_t size, message_fn *fn,
                     void *arg);

#endif
