/* The messages of the name service. */
#ifndef ORTED_PROTO_NAMES_H
#define ORTED_PROTO_NAMES_H

#include "opal/dss/dss.h"

enum name_action { NAME_PUBLISH, NAME_LOOK_UP, NAME_UNPUBLISH };
enum name_status { NAME_OK, NAME_NOT_FOUND, NAME_TAKEN, NAME_TIMED_OUT, NAME_GONE };

/* Both from the least to the most. */
enum name_range { NAME_FOR_RANK, NAME_FOR_JOB, NAME_FOR_NODE, NAME_FOR_ALL };
enum name_persistence { NAME_WITH_RANK, NAME_WITH_JOB, NAME_UNTIL_READ, NAME_FOR_EVER };

struct name {
    char *key;
    char *text;              /* a string, which PMI-1 can read too; or NULL */
    struct dss_bytes packed; /* any other value, as libpmix packs it */
    char *job_name;          /* in a reply, who published it */
    uint32_t rank;
};

/* MSG_NAME_REQUEST and MSG_NAME_REPLY */
struct msg_names {
    uint32_t job;
    uint32_t request;
    uint32_t rank;
    uint8_t action, range, persistence, status;
    uint32_t awaited; /* a lookup waits until that many of its keys are there */
    double timeout;   /* 0: none */
    struct name *names;
    size_t count;
};

extern const struct dss_record name_record, msg_names_record;

#endif
