/* Events as bytes, in which form they wait for a sink's thread. */
#ifndef ORTED_SINK_CODEC_H
#define ORTED_SINK_CODEC_H

#include "opal/dss/dss.h"
#include "orted/event.h"

void codec_pack(struct dss_buffer *buffer, const struct orted_event *event);
/* Only for what codec_pack wrote. The event must be freed. */
void codec_unpack(struct dss_buffer *buffer, struct orted_event *event);
void codec_free(struct orted_event *event);

#endif
