/* All that the console knows at one moment: the newest snapshot, what the lower layers make of it, and what
 * the journal says. Nothing here waits for the network. */
#pragma once

#include "actions/runner/history.h"
#include "findings/findings.h"
#include "runbook/choice.h"
#include "runbook/progress.h"
#include "sources/recording/player.h"
#include "ui/followed_logs.h"

typedef struct Scene {
    const Settings *settings;
    Poller *poller;
    Player *player; /* the poller's; NULL unless this is a recording */
    Poll poll;
    uint64_t version; /* grows whenever pointers into the scene go stale */
    int64_t now;      /* on the wall clock; of a recording, the moment that it shows */

    const Snapshot *snapshot; /* NULL before the first look */
    Arena arena;              /* holds the lists below, unless the snapshot does */
    Counts counts;
    int64_t moving; /* partitions */
    FindingList findings;
    BrokerLoads loads;
    const struct Tally *tally;
    StringList gaps;

    Logbook logbook;
    Timeline *timeline;
    char *cluster_id;    /* whose journal the history and the marks follow, or NULL */
    History *history;    /* NULL without a cluster id */
    Error history_error; /* why it cannot be read; STATUS_DONE if it can */
    Library *library;
    Marks *marks;
    Arena advice;       /* holds the next two */
    FindingList listed; /* the findings, with the causes in the logs among them */
    Referral referral;  /* may be for another runbook than the open one */
    Attachment attachment;
    const Runbook *runbook;
    bool runbook_chosen; /* by the operator, so that findings no longer change it */
    RunbookView *steps;  /* NULL without a runbook, or anything to hold it against */
} Scene;

/* Fails with STATUS_BAD_INPUT for a bad runbook folder or file to look at. Close it either way. */
bool scene_open(Scene *scene, const Settings *settings, Error *error);
void scene_close(Scene *scene);
/* Takes in what the poller and the journal have to tell. Cheap when there is nothing. */
void scene_refresh(Scene *scene);
/* Takes a snapshot in place of the last, and keeps a reference to it. */
void scene_show(Scene *scene, const Snapshot *snapshot);
/* Holds the runbook against the cluster again, after a mark or a change of runbook. */
void scene_evaluate_runbook(Scene *scene);

/* Whether it looks at a cluster, and not at a file. */
bool scene_is_live(const Scene *scene);
/* Whether it was given neither a cluster nor a file, and so never has a snapshot. */
bool scene_has_only_logs(const Scene *scene);
/* What stands in for all that needs a snapshot, while there is none. */
const char *scene_why_unknown(const Scene *scene);
/* Whether it is a recording of more than one frame. */
bool scene_has_frames(const Scene *scene);
/* Whether the snapshot is the last of a cluster that has stopped answering. */
bool scene_is_old(const Scene *scene);
/* The newest run in that state, or NULL. */
const Run *scene_run(const Scene *scene, RunState state);
/* The plan that takes orders, or NULL. */
const Run *scene_moving(const Scene *scene);
/* The same, if it is running and its runner reports a stall. */
const Run *scene_stalled(const Scene *scene);
/* Whether a plan can be applied from here. Fails with STATUS_REFUSED. */
bool scene_may_change(const Scene *scene, Error *error);
