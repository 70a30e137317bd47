/* Replicas beside their leader, in words. Each appends to `doc`, with no heading. */
#pragma once

#include "base/doc.h"
#include "model/followers.h"

/* "catching up, about 40 s to go" */
const char *words_headway(Arena *arena, const CatchUp *headway);
Role pace_role(Pace pace);
/* "leader", or its replica_state_name. */
const char *words_replica_state(const Snapshot *snapshot, const Partition *partition, int32_t id);
/* All unknown if that replica was not asked. */
Copy copy_or_unknown(const Partition *partition, int32_t broker);

/* A row for each replica of a partition, then how each that is out of sync is doing. */
void describe_replicas(Doc *doc, const Snapshot *snapshot, const Partition *partition);
/* One sentence: follower, leader, partitions and pace. */
void describe_link(Doc *doc, const Snapshot *snapshot, const Link *link);
/* The first `most` sampled partitions of a link, the stuck ones first, with both logs side by side. */
void describe_link_copies(Doc *doc, const Snapshot *snapshot, const Link *link, size_t most);
/* Both of these for the first few links, the worst first. With `rows` 0, only the sentences. */
void describe_links(Doc *doc, const Snapshot *snapshot, const LinkList *links, size_t rows);
