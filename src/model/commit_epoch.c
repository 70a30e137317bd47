#include "model/commit_epoch.h"

bool commit_predates_leader(const CommittedOffset *commit, const Partition *partition)
{
    return commit->epoch != UNKNOWN && commit->epoch < partition->leader_epoch;
}

int64_t commit_truncated_at(const CommittedOffset *commit)
{
    return commit->epoch != UNKNOWN && commit->epoch_end < commit->offset ? commit->epoch_end : UNKNOWN;
}

bool commit_is_beyond_log(const CommittedOffset *commit)
{
    return commit->log_end != UNKNOWN && commit->log_end < commit->offset;
}
