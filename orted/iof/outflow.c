#include "orted/iof/outflow.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/iof/relay.h"
#include "orted/iof/source.h"

#define LINGER_SECONDS 0.5

struct lane {
    struct outflow *outflow;
    uint8_t index;
    struct flow *flow;
    struct relay **relays; /* by child */
    struct relay *messages;
    int64_t credit;
    bool is_closed;
};

struct outflow {
    const struct team *team;
    struct outlet *outlet;
    struct lane lanes[STREAMS];
    uint8_t lane_count;
    struct source **sources; /* by local rank, then stream */
    size_t source_count;
    struct watch *linger;
};

static struct lane *lane_of(struct outflow *outflow, size_t stream)
{
    return &outflow->lanes[stream % outflow->lane_count];
}

static void put_piece(void *arg, const struct msg_output *piece)
{
    struct lane *lane = arg;
    const struct outflow *outflow = lane->outflow;
    if (lane->is_closed)
        return;
    if (outflow->outlet) {
        flow_set_blocked(lane->flow, !outlet_put(outflow->outlet, piece));
        return;
    }
    tree_send_up(outflow->team->tree, MSG_OUTPUT, piece);
    lane->credit -= output_cost(piece);
    flow_set_blocked(lane->flow, lane->credit <= 0);
}

static void end_lane(void *arg)
{
    const struct lane *lane = arg;
    const struct outflow *outflow = lane->outflow;
    struct msg_credit end = {.job = outflow->team->job->plan.id, .flow = lane->index};
    if (outflow->outlet)
        outlet_end(outflow->outlet, lane->index);
    else
        tree_send_up(outflow->team->tree, MSG_OUTPUT_END, &end);
}

/* As with a pipe whose reader has gone, the ranks get SIGPIPE. */
static void close_lane(struct lane *lane)
{
    struct outflow *outflow = lane->outflow;
    const struct team *team = outflow->team;
    struct msg_credit closed = {team->job->plan.id, lane->index, CREDIT_CLOSED};
    lane->is_closed = true;
    tree_send_down(team->tree, &team->children, MSG_OUTPUT_CREDIT, &closed);
    flow_set_blocked(lane->flow, false);
    for (size_t i = lane->index; i < outflow->source_count; i += outflow->lane_count)
        source_close(outflow->sources[i]);
}

static void on_outlet_room(void *arg, uint8_t flow, bool is_closed)
{
    struct lane *lane = lane_of(arg, flow);
    if (is_closed)
        close_lane(lane);
    else
        flow_set_blocked(lane->flow, false);
}

void outflow_on_credit(struct outflow *outflow, const struct msg_credit *credit)
{
    struct lane *lane = lane_of(outflow, credit->flow);
    if (credit->bytes == CREDIT_CLOSED) {
        close_lane(lane);
    } else if (!lane->is_closed) {
        lane->credit += (int64_t)credit->bytes;
        flow_set_blocked(lane->flow, lane->credit <= 0);
    }
}

/* It changes no byte, and has the usual size, since the real one is not the rank's to lay out. */
static bool open_terminal(int ends[2])
{
    struct termios mode;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] >= 0 && unlockpt(ends[0]) == 0 && tcgetattr(ends[0], &mode) == 0) {
        cfmakeraw(&mode);
        tcsetattr(ends[0], TCSANOW, &mode);
        ioctl(ends[0], TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80});
        ends[1] = ioctl(ends[0], TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    }
    if (ends[1] < 0)
        fd_close(&ends[0]);
    return ends[0] >= 0;
}

static int open_stream(struct outflow *outflow, uint32_t local_index, uint8_t stream)
{
    const struct job *job = outflow->team->job;
    const struct lane *lane = lane_of(outflow, stream);
    int ends[2] = {-1, -1};
    /* A host has only so many terminals, and a pipe does nearly as well. */
    bool is_terminal =
        stream == STREAM_STDOUT && job->plan.stdio.is_terminal && open_terminal(ends);
    if (!is_terminal && pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct source *source =
        source_create(lane->flow, job, job->local[local_index], stream, ends[0]);
    outflow->sources[local_index * STREAMS + stream] = source;
    if (lane->is_closed)
        source_close(source);
    return ends[1];
}

bool outflow_open_rank(struct outflow *outflow, uint32_t local_index, int fds[STREAMS],
                       struct error *err)
{
    /* One pipe for both keeps their order, as without a launcher, but cannot tell them apart. */
    const struct job_spec *spec = &outflow->team->job->plan.spec;
    bool shares = spec->merges_stderr ||
                  (outflow->lane_count == 1 && !spec->tag_output && !job_spec_has_files(spec));
    fds[STREAM_STDOUT] = open_stream(outflow, local_index, STREAM_STDOUT);
    if (fds[STREAM_STDOUT] >= 0)
        fds[STREAM_STDERR] = shares ? fcntl(fds[STREAM_STDOUT], F_DUPFD_CLOEXEC, 0)
                                    : open_stream(outflow, local_index, STREAM_STDERR);
    return (fds[STREAM_STDOUT] >= 0 && fds[STREAM_STDERR] >= 0) ||
           error_errno(err, "cannot create a pipe");
}

void outflow_on_rank_exit(struct outflow *outflow, uint32_t local_index)
{
    for (uint32_t stream = 0; stream < STREAMS; stream++)
        source_catch_up(outflow->sources[local_index * STREAMS + stream]);
}

static void on_linger_over(void *arg)
{
    const struct outflow *outflow = arg;
    for (size_t i = 0; i < outflow->source_count; i++)
        source_cut(outflow->sources[i]);
}

void outflow_expect_company(struct outflow *outflow)
{
    for (size_t i = 0; i < outflow->source_count; i++)
        source_expect_company(outflow->sources[i]);
}

void outflow_on_ranks_done(struct outflow *outflow)
{
    watch_after(outflow->linger, LINGER_SECONDS);
    for (uint8_t i = 0; i < outflow->lane_count; i++) {
        relay_end(outflow->lanes[i].messages);
        flow_seal(outflow->lanes[i].flow);
    }
}

bool outflow_say(struct outflow *outflow, uint32_t rank, uint8_t stream, const char *text)
{
    if (relay_is_full(lane_of(outflow, stream)->messages))
        return false;
    size_t length = strlen(text);
    char *line = xasprintf("%s%s", text, length && text[length - 1] == '\n' ? "" : "\n");
    struct msg_output piece = {.job = outflow->team->job->plan.id,
                               .rank = rank,
                               .stream = stream,
                               .data = {(uint8_t *)line, strlen(line)}};
    relay_put(lane_of(outflow, stream)->messages, &piece);
    free(piece.data.data);
    return true;
}

static struct relay *relay_of(struct outflow *outflow, uint32_t child, size_t stream)
{
    struct daemon_range children = outflow->team->tree->children;
    return range_has(children, child) ? lane_of(outflow, stream)->relays[child - children.first]
                                      : NULL;
}

void outflow_on_output(struct outflow *outflow, uint32_t child, struct msg_output *piece)
{
    struct relay *relay = relay_of(outflow, child, piece->stream);
    if (relay && piece->stream < STREAMS)
        relay_put(relay, piece);
}

void outflow_on_end(struct outflow *outflow, uint32_t child, const struct msg_credit *end)
{
    struct relay *relay = relay_of(outflow, child, end->flow);
    if (relay)
        relay_end(relay);
}

bool outflow_awaits(struct outflow *outflow, uint32_t child)
{
    for (uint8_t i = 0; i < outflow->lane_count; i++)
        if (relay_of(outflow, child, i) && relay_expects_more(relay_of(outflow, child, i)))
            return true;
    return false;
}

void outflow_on_child_lost(struct outflow *outflow, uint32_t child)
{
    for (uint8_t i = 0; i < outflow->lane_count; i++)
        outflow_on_end(outflow, child, &(struct msg_credit){.flow = i});
}

static void lane_init(struct outflow *outflow, uint8_t index)
{
    static const struct flow_sink sink = {put_piece, end_lane};
    const struct team *team = outflow->team;
    struct daemon_range children = team->tree->children;
    struct lane *lane = &outflow->lanes[index];
    *lane = (struct lane){.outflow = outflow,
                          .index = index,
                          .flow = flow_create(&sink, lane),
                          .relays = xcalloc(children.count, sizeof(struct relay *)),
                          .credit = OUTPUT_WINDOW};
    lane->messages = relay_create(lane->flow, index, team, team->tree->self);
    IDSET_FOREACH (&team->children, child) {
        lane->relays[child - children.first] = relay_create(lane->flow, index, team, child);
    }
}

struct outflow *outflow_create(const struct team *team, struct outlet *outlet)
{
    struct outflow *outflow = xmalloc(sizeof *outflow);
    *outflow = (struct outflow){.team = team,
                                .outlet = outlet,
                                .lane_count = team->job->plan.stdio.is_one_file ? 1 : STREAMS,
                                .source_count = (size_t)team->job->local_count * STREAMS,
                                .linger = watch_timer(on_linger_over, outflow)};
    outflow->sources = xcalloc(outflow->source_count, sizeof(struct source *));
    for (uint8_t i = 0; i < outflow->lane_count; i++)
        lane_init(outflow, i);
    if (outlet)
        outlet_set_supplier(outlet, on_outlet_room, outflow);
    return outflow;
}

void outflow_destroy(struct outflow *outflow)
{
    if (!outflow)
        return;
    for (size_t i = 0; i < outflow->source_count; i++)
        source_destroy(outflow->sources[i]);
    for (uint8_t i = 0; i < outflow->lane_count; i++) {
        struct lane *lane = &outflow->lanes[i];
        for (uint32_t child = 0; child < outflow->team->tree->children.count; child++)
            relay_destroy(lane->relays[child]);
        relay_destroy(lane->messages);
        flow_destroy(lane->flow);
        free(lane->relays);
    }
    watch_destroy(outflow->linger);
    free(outflow->sources);
    free(outflow);
}
