#include "model/internal_topics.h"

#include "base/text.h"
#include "model/snapshot.h"

const InternalTopic internal_topics[] = {
    {OFFSETS_TOPIC, "consumer groups",
     "The groups kept there cannot join or commit, and are missing from every list of groups. An unclean "
     "election there can erase their committed offsets.",
     "holds the groups' committed offsets. A group whose offsets are lost reads its topics again, healthy "
     "ones too, or jumps to their end."},
    {TRANSACTIONS_TOPIC, "transactions",
     "The transactions kept there cannot begin or end, and read_committed consumers wait for them. An "
     "unclean election there can leave them hanging.",
     "holds the state of transactions. One that it forgets can hang, and block read_committed consumers of "
     "any topic that it wrote to."},
    {"__share_group_state", "share groups",
     "The share groups kept there cannot fetch or acknowledge records. An unclean election there can make "
     "them repeat or skip records.",
     "holds what share groups have acknowledged. A group whose state is lost gets records again, of healthy "
     "topics too, or skips them."},
    {"__remote_log_metadata", NULL, NULL,
     "says where tiered topics keep their remote segments. A segment that it forgets can no longer be read, "
     "on healthy topics too, and the local segment may be gone."},
    {0},
};

const InternalTopic *internal_topic(const char *name)
{
    const InternalTopic *topic = internal_topics;
    while (topic->name && !text_equal(topic->name, name))
        topic++;
    return topic->name ? topic : NULL;
}
