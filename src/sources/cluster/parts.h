/* The parts of a look, private to this folder. An `ask` starts calls, and look_run sees them to their end;
 * a `read` returns when it has finished. All but the first need an indexed snapshot. */
#pragma once

#include "sources/cluster/scan.h"

/* Up to this many partitions, reading everything costs the brokers next to nothing. */
#define SMALL_CLUSTER 2000

/* Finds a broker that answers, and sets the observer's source. `brokers` is that broker's list. */
bool source_find(Look *look, NodeAddressList *brokers, Error *error);
/* Gives the look a new snapshot of these topics (NULL: all), from the source or else one of `brokers`. */
bool partitions_read(Look *look, const StringList *topics, const NodeAddressList *brokers, Error *error);
/* The two above, from the freshest of a few brokers. */
bool view_read(Look *look, const StringList *topics, Error *error);

/* Kafka leaves out of its lists, with no sign, what the user may not describe. These block briefly, and
 * return why topics or groups may be missing, or NULL. The text lasts as long as the look. */
const char *hidden_topics(Look *look);
const char *hidden_groups(Look *look);

/* `only` limits these to some brokers, unless it is empty. */
void brokers_ask_reach(Look *look, IdList only);
void brokers_ask_configs(Look *look, IdList only);
void brokers_ask_log_dirs(Look *look, IdList only);
void brokers_count_logs(Look *look);
/* The rack and address of those that are down. One that holds nothing is left out: it has been retired. */
void brokers_ask_fenced(Look *look);

/* Min ISR, and with `all` the other settings too. */
void topics_ask_configs(Look *look, bool all);
void eligible_ask(Look *look);
void moves_ask(Look *look);
void quorum_ask(Look *look);
/* The quorum by its leader's word alone. */
Quorum quorum_from_account(Arena *arena, const DescribeQuorumReply *account);
/* Where one sample leaves the verdict open, blocks for another, if that fits before `deadline`. */
void quorum_sample_again(Observer *observer, Snapshot *snapshot, int64_t deadline);
/* Fills Broker.starting. It blocks only while a broker that is down has fetched a moment ago. */
void starting_read(Observer *observer, Snapshot *snapshot);
void copies_ask(Look *look, const PartitionList *partitions, unsigned facts);
/* Fills last_high_watermark. A leader that does not say is passed over. */
void watermarks_ask(Look *look, const PartitionList *partitions);

typedef enum Haste {
    BY_THE_DEADLINE,
    WHILE_ANSWERS_COME, /* only silence counts against the deadline, however many groups there are */
} Haste;

/* Blocks. */
void groups_read(Observer *observer, Snapshot *snapshot, const PartitionList *partitions,
                 const StringList *groups, int64_t deadline, Haste haste);
void transactions_read(Observer *observer, Snapshot *snapshot, int64_t deadline);

/* Starts these PART_BITs, except the copies and the groups. */
void parts_ask(Look *look, unsigned parts, IdList only_brokers);
/* Adds what the cluster's journal remembers. */
void past_read(Observer *observer, Snapshot *snapshot);

/* What a broker is asked on behalf of the controller waits this long before another broker is tried. */
int64_t forwarding_patience(const Look *look);
ConfigList configs_from_reply(Arena *arena, const ResourceConfig *reply);
PartitionList partitions_offline(Arena *arena, const Snapshot *snapshot);
PartitionName partition_wire_name(const Snapshot *snapshot, const Partition *partition);

/* Marks a view as frozen, with the gap that says why. */
void view_freeze(Snapshot *snapshot);
/* The same for a cluster whose brokers wait for ZooKeeper. */
void view_lose_zookeeper(Snapshot *snapshot);
/* Either of those two gaps. */
bool gap_is_freeze(const char *gap);
