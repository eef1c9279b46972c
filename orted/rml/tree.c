#include "orted/rml/tree.h"

#include <stdlib.h>

#include "orted/rml/compress.h"

/* The children in order, and then the parent. */
struct neighbour {
    struct tree *tree;
    uint32_t daemon;
    struct link *link;
};

static struct neighbour *neighbour_of(const struct tree *tree, uint32_t daemon)
{
    bool is_child = range_has(tree->children, daemon);
    return &tree->neighbours[is_child ? daemon - tree->children.first : tree->children.count];
}

static void send_frame(const struct tree *tree, uint32_t to, struct frame *frame,
                       enum message_type type)
{
    struct link *link = neighbour_of(tree, shape_next_hop(tree->shape, tree->self, to))->link;
    if (link)
        link_send(link, frame, message_lane(type));
}

static void on_message(void *arg, const struct envelope *envelope, union message *message)
{
    const struct neighbour *neighbour = arg;
    const struct tree *tree = neighbour->tree;
    if (envelope->type != MSG_COMPRESSED) {
        tree->handlers->on_message(tree->arg, envelope, message);
        return;
    }
    uint8_t *data = compress_restore(&message->compressed);
    if (data)
        message_receive(neighbour->link, data, message->compressed.size, tree->handlers->on_message,
                        tree->arg);
    else
        link_fail(neighbour->link, "it sent a damaged compressed message");
    free(data);
}

static void on_frame(void *arg, const uint8_t *data, size_t size)
{
    struct neighbour *neighbour = arg;
    const struct tree *tree = neighbour->tree;
    struct envelope envelope;
    if (message_open(data, size, &envelope, NULL) && envelope.to != tree->self &&
        envelope.to < tree->shape.count) {
        struct frame *frame = frame_create(data, size);
        send_frame(tree, envelope.to, frame, envelope.type);
        frame_release(frame);
    } else {
        message_receive(neighbour->link, data, size, on_message, neighbour);
    }
}

static void on_closed(void *arg, const char *reason)
{
    const struct neighbour *neighbour = arg;
    struct tree *tree = neighbour->tree;
    tree_detach(tree, neighbour->daemon);
    tree->handlers->on_lost(tree->arg, neighbour->daemon, reason);
}

struct tree *tree_create(struct shape shape, uint32_t self, const struct tree_handlers *handlers,
                         void *arg)
{
    struct tree *tree = xmalloc(sizeof *tree);
    *tree = (struct tree){shape, self, shape_children(shape, self), handlers, arg, NULL};
    tree->neighbours = xcalloc(tree->children.count + 1, sizeof *tree->neighbours);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    for (uint32_t i = 0; i <= tree->children.count; i++)
        link_destroy(tree->neighbours[i].link);
    free(tree->neighbours);
    free(tree);
}

void tree_attach(struct tree *tree, uint32_t neighbour, struct link *link, double patience)
{
    static const struct link_handlers handlers = {on_frame, on_closed};
    struct neighbour *entry = neighbour_of(tree, neighbour);
    *entry = (struct neighbour){tree, neighbour, link};
    link_set_handlers(link, &handlers, entry);
    link_keep_alive(link, patience, true);
}

void tree_detach(struct tree *tree, uint32_t neighbour)
{
    struct neighbour *entry = neighbour_of(tree, neighbour);
    link_destroy(entry->link);
    entry->link = NULL;
}

bool tree_can_carry(struct tree *tree, uint32_t job, size_t size)
{
    if (size <= LINK_MAX_FRAME)
        return true;
    struct error err;
    error_set(&err, "the ranks' data for one fence or request passes the limit of %zu GiB",
              LINK_MAX_FRAME >> 30);
    tree_send(tree, ROOT_DAEMON, MSG_FAILED, &(struct msg_status){job, EXIT_RUNTIME, err.text});
    return false;
}

/* Ranks decide the size of their job's messages. NULL if one is too large: its receiver would
 * close the link, and so take a node from every job. */
static struct frame *encode(struct tree *tree, struct envelope envelope, const void *body)
{
    size_t size;
    struct frame *frame = message_encode(envelope, body);
    frame_data(frame, &size);
    if (envelope.type <= MSG_LAUNCH || tree_can_carry(tree, *(const uint32_t *)body, size))
        return frame;
    frame_release(frame);
    return NULL;
}

void tree_send(struct tree *tree, uint32_t to, enum message_type type, const void *body)
{
    struct envelope envelope = {.type = (uint8_t)type, .from = tree->self, .to = to};
    struct frame *frame = encode(tree, envelope, body);
    if (!frame)
        return;
    if (to == tree->self) {
        size_t size;
        const uint8_t *data = frame_data(frame, &size);
        message_receive(NULL, data, size, tree->handlers->on_message, tree->arg);
    } else {
        send_frame(tree, to, frame, type);
    }
    frame_release(frame);
}

void tree_send_up(struct tree *tree, enum message_type type, const void *body)
{
    tree_send(tree, shape_parent(tree->shape, tree->self), type, body);
}

void tree_send_down(struct tree *tree, const struct idset *children, enum message_type type,
                    const void *body)
{
    uint32_t receivers = children ? children->count : tree->children.count;
    if (receivers == 0)
        return;
    struct envelope envelope = {.type = (uint8_t)type, .from = tree->self, .to = TO_NEIGHBOUR};
    struct frame *frame = encode(tree, envelope, body);
    if (!frame)
        return;
    if (message_lane(type) == LINK_CONTROL)
        frame = compress_if_faster(frame, envelope, receivers);
    for (uint32_t child = tree->children.first; range_has(tree->children, child); child++)
        if (!children || idset_has(children, child))
            send_frame(tree, child, frame, type);
    frame_release(frame);
}
