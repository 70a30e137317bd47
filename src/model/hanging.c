#include "model/hanging.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>

#define WIDE_SEARCH_LIFE MINUTES(24 * 60)

PartitionList hanging_candidates(Arena *arena, const Snapshot *snapshot)
{
    PartitionList candidates = {0};
    bool everywhere = false;
    FOR_EACH (const Cut, cut, snapshot->past.cuts) {
        const Partition *partition = snapshot_partition(snapshot, cut->topic, cut->partition);
        if (text_equal(cut->topic, TRANSACTIONS_TOPIC))
            everywhere |= snapshot->at - cut->at < WIDE_SEARCH_LIFE;
        else if (partition && !uuid_conflict(partition_topic(snapshot, partition)->id, cut->topic_id))
            LIST_ADD(arena, candidates, partition);
    }
    if (everywhere)
        FOR_EACH (const Partition, partition, snapshot->partitions)
            LIST_ADD(arena, candidates, partition);
    return candidates;
}

const char *hanging_abort_command(Arena *arena, const Hang *hang)
{
    Buf command = {0};
    buf_puts(&command, "kafka-transactions.sh --bootstrap-server \"$BROKERS\" abort --topic ");
    text_shell_word(&command, hang->topic);
    buf_printf(&command, " --partition %d --start-offset %" PRId64, hang->partition, hang->first_offset);
    return buf_finish(&command, arena);
}
