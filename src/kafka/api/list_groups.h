/* ListGroups: the groups of every type that one broker coordinates. Kafka leaves out, with no sign, those
 * that the user may not describe, and those that the broker has not begun to load, or failed to. */
#pragma once

#include "kafka/types.h"

typedef struct ListedGroup {
    const char *name;
    const char *state; /* Kafka's word, such as Stable or Reconciling; NULL if it gave none */
    bool is_share;
} ListedGroup;

typedef LIST(ListedGroup) ListGroupsReply;

Call *list_groups_start(Client *client, Route route);
bool list_groups_finish(Call *call, Arena *arena, ListGroupsReply *reply, Fault *fault);
bool list_groups_decode(Payload payload, Arena *arena, ListGroupsReply *reply, Fault *fault);
