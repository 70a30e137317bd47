/* DescribeShareGroupOffsets: the start offsets of share groups, in the shape of committed offsets. */
#pragma once

#include "kafka/api/offset_fetch.h"

/* Asks for all that each group has, since naming a partition can create __share_group_state. */
Call *share_offsets_start(Client *client, Route route, const char *const *groups, size_t count);
bool share_offsets_finish(Call *call, Arena *arena, OffsetFetchReply *reply, Fault *fault);
bool share_offsets_decode(Payload payload, Arena *arena, OffsetFetchReply *reply, Fault *fault);
