/* ElectLeaders, a change. It goes to any KRaft broker, or under ZooKeeper to the controller. The reply does
 * not name the winner. There is no way to ask for "all partitions": an empty list elects nothing. */
#pragma once

#include "kafka/types.h"

typedef enum ElectionType {
    ELECTION_PREFERRED = 0,
    ELECTION_UNCLEAN = 1,
} ElectionType;

typedef struct ElectLeadersAsk {
    ElectionType type;
    const PartitionName *partitions;
    size_t partition_count;
} ElectLeadersAsk;

Call *elect_leaders_start(Client *client, Route route, ElectLeadersAsk ask);
bool elect_leaders_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault);
bool elect_leaders_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault);
