/* The whole wire client, for its users. Each request has three functions:
 *
 *   NAME_start    encodes the ask, which need not outlive it, and returns the call. Never NULL.
 *   NAME_finish   waits for the call if it is still pending, decodes the reply into the arena, and frees
 *                 the call. False, with the Fault filled and the reply empty, if there was no reply, if it
 *                 was malformed, or if it refused the whole request. Codes of single items are in the reply.
 *   NAME_decode   the part of NAME_finish that reads bytes; it does no I/O.
 *
 * So `x_finish(x_start(client, route, ...), arena, &reply, &fault)` is a blocking call, and starting many
 * before finishing any costs one timeout in all. Asks are flat, in any order. Replies are flat, in the
 * broker's order, and may lack an item that was asked for. */
#pragma once

#include "kafka/alter_configs.h"
#include "kafka/alter_reassignments.h"
#include "kafka/api_versions.h"
#include "kafka/commits.h"
#include "kafka/describe_acls.h"
#include "kafka/describe_cluster.h"
#include "kafka/describe_configs.h"
#include "kafka/describe_groups.h"
#include "kafka/describe_log_dirs.h"
#include "kafka/describe_partitions.h"
#include "kafka/describe_quorum.h"
#include "kafka/elect_leaders.h"
#include "kafka/epoch_ends.h"
#include "kafka/fetch.h"
#include "kafka/list_groups.h"
#include "kafka/list_offsets.h"
#include "kafka/list_reassignments.h"
#include "kafka/metadata.h"
#include "kafka/share_offsets.h"
#include "kafka/transactions.h"
#include "kafka/validate_topic.h"
