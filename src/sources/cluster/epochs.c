/* An epoch's end never falls as the epoch rises, so the last record belongs to the lowest epoch that ends
 * where the log does. Any higher one was begun by a leader that wrote nothing. */
#include "sources/cluster/epochs.h"

EpochSearch epoch_search_begin(ReplicaLog *log, int32_t leader_epoch)
{
    bool has_records = log->log_end > MAX_OF(log->log_start, 0);
    return (EpochSearch){log, has_records ? MAX_OF(leader_epoch, 0) : UNKNOWN, UNKNOWN, UNKNOWN, false};
}

static bool stop(EpochSearch *search, bool succeeded)
{
    search->question = UNKNOWN;
    return succeeded;
}

static bool keep(EpochSearch *search, EpochEnd end, Arena *arena)
{
    LIST_ADD(arena, search->log->epochs, end);
    search->question = end.epoch - 1;
    return search->log->epochs.count < EPOCHS_KEPT || stop(search, true);
}

static bool step_back(EpochSearch *search, const EpochAnswer *answer, Arena *arena)
{
    ReplicaLog *log = search->log;
    /* Asked about an epoch before all that it has, a replica gives the start of its log. */
    if (answer->code != KAFKA_OK || answer->epoch < 0 || answer->epoch > search->question ||
        answer->epoch_end <= MAX_OF(log->log_start, 0))
        return stop(search, true);
    if (answer->epoch_end == log->epochs.items[log->epochs.count - 1].end)
        log->epochs.count--;
    return keep(search, (EpochEnd){answer->epoch, answer->epoch_end}, arena);
}

static bool narrow(EpochSearch *search, const EpochAnswer *answer)
{
    int32_t asked = search->question;
    if (answer->code == KAFKA_OFFSET_OUT_OF_RANGE) {
        search->above = asked - 1;
        search->above_seen = false;
    } else if (answer->code != KAFKA_OK || answer->epoch > asked) {
        return false;
    } else if (answer->epoch >= 0 && answer->epoch_end < search->log->log_end) {
        search->below = asked;
    } else {
        /* No epoch in the answer means that this one has grown past the end that was read. */
        search->above = answer->epoch < 0 ? asked : answer->epoch;
        search->above_seen = true;
    }
    return true;
}

bool epoch_search_step(EpochSearch *search, const EpochAnswer *answer, Arena *arena)
{
    ReplicaLog *log = search->log;
    if (log->epochs.count)
        return step_back(search, answer, arena);

    bool unbounded = search->above == UNKNOWN;
    if (!narrow(search, answer))
        return stop(search, false);
    if (unbounded && search->below == search->question) {
        /* The log is ahead of the metadata. */
        if (search->below > INT32_MAX / 2 - 1)
            return stop(search, false);
        search->question = search->below * 2 + 1;
        return true;
    }
    if (search->above <= search->below)
        return stop(search, false);
    if (search->above - 1 > search->below) {
        search->question = (int32_t)(((int64_t)search->below + search->above + 1) / 2);
        return true;
    }
    if (!search->above_seen) {
        search->question = search->above;
        return true;
    }
    log->last_epoch = search->above;
    return keep(search, (EpochEnd){search->above, log->log_end}, arena);
}
