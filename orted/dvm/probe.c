#include "orted/dvm/probe.h"

#include "orted/dvm/node_job.h"

void probe_serve(struct daemon *daemon, const struct msg_probe *probe)
{
    struct bytebuf ranks = {0};
    node_jobs_read(daemon, probe, &ranks);
    struct msg_readings reply = {.request = probe->request,
                                 .ranks = (struct rank_reading *)ranks.data,
                                 .rank_count = ranks.size / sizeof *reply.ranks};
    tree_send(daemon->tree, ROOT_DAEMON, MSG_READINGS, &reply);
    message_free(MSG_READINGS, &reply);
}
