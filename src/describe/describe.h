/* Everything known about one thing, in words. Each appends to `doc`, starting with a heading. */
#pragma once

#include "findings/findings.h"

void describe_finding(Doc *doc, const Finding *finding);
void describe_partition(Doc *doc, const Snapshot *snapshot, const Partition *partition);
void describe_broker(Doc *doc, const Snapshot *snapshot, const Broker *broker);
/* For an observer too. */
void describe_voter(Doc *doc, const Snapshot *snapshot, const QuorumNode *node);
void describe_group(Doc *doc, const Snapshot *snapshot, const Group *group);

/* An offline partition's copies, best first, with Kafka's pick and the least that is lost. No heading. */
void describe_survivors(Doc *doc, int indent, const Snapshot *snapshot, const Partition *partition);

/* The records that a group has yet to read, or UNKNOWN if a commit or a log's end is not known. */
int64_t group_lag(const Group *group);
