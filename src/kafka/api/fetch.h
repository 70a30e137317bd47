/* Fetch, as two probes that read no record and change nothing. */
#pragma once

#include "kafka/types.h"

/* Asks a replica, leader or not, for the last epoch in its log that is not above `epoch`. If `epoch` is
 * above all that it knows, the answer is KAFKA_OFFSET_OUT_OF_RANGE: ask again with a lower one. */
typedef struct EpochQuestion {
    const char *topic;
    int32_t partition;
    int32_t epoch;
    int64_t log_end; /* this replica's, from ListOffsets */
} EpochQuestion;

typedef struct EpochAnswer {
    const char *topic;
    int32_t partition;
    int code;
    int32_t epoch;                     /* or UNKNOWN */
    int64_t epoch_end;                 /* the offset at which that epoch ends, or UNKNOWN */
    int64_t high_watermark, log_start; /* the replica's own, or UNKNOWN */
} EpochAnswer;

typedef LIST(EpochAnswer) EpochProbeReply;

Call *epoch_probe_start(Client *client, Route route, const EpochQuestion *questions, size_t count);
bool epoch_probe_finish(Call *call, Arena *arena, EpochProbeReply *reply, Fault *fault);
bool epoch_probe_decode(Payload payload, Arena *arena, EpochProbeReply *reply, Fault *fault);

/* Asks a controller's listener for that node's own epoch and leader. It needs no majority. */
typedef struct VoterProbeReply {
    int32_t epoch;
    int32_t leader; /* NO_NODE if it knows none */
} VoterProbeReply;

Call *voter_probe_start(Client *client, Route route);
bool voter_probe_finish(Call *call, VoterProbeReply *reply, Fault *fault);
bool voter_probe_decode(Payload payload, VoterProbeReply *reply, Fault *fault);
