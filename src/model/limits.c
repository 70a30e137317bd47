#include "model/limits.h"

bool snapshot_within_limits(const Snapshot *snapshot, Error *error)
{
    if (snapshot->brokers.count > MOST_BROKERS)
        return FAIL(error, STATUS_BAD_INPUT, "it names more brokers than the limit of %d", MOST_BROKERS);
    return snapshot->quorum.voters.count <= MOST_IDS ||
           FAIL(error, STATUS_BAD_INPUT, "it names more voters than the limit of %d", MOST_IDS);
}
