/* What came of an unclean election. Kafka's reply does not name the winner, and by the time of a `resume`
 * leadership may have passed on, so the leader's own log is asked where the old epochs end. */
#pragma once

#include "actions/runner/job.h"

typedef enum ElectionResult {
    WON_UNCLEANLY, /* a survivor was elected */
    WON_CLEANLY,   /* the partition got its leader back some other way */
    WON_UNSEEN,    /* nothing shows which */
} ElectionResult;

typedef struct Winner {
    ElectionResult result;
    int32_t broker; /* NO_NODE if that is not known */
    int64_t end;    /* of its log when it won, or UNKNOWN */
} Winner;

/* Whether the leader has changed once since the draft, to the chosen replica. A reorder can do that too. */
bool winner_came_at_once(const RowTask *task);
/* Whether winner_of needs the partition's replica logs, with their epochs. */
bool winner_needs_logs(const RowTask *task);
Winner winner_of(const RowTask *task);
