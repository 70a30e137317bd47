/* Getting a change to the right broker, and keeping what became of it. */
#pragma once

#include "actions/runner/job.h"

/* These find a broker that answers now, and as a member of the plan's cluster: an advertised address can lead
 * somewhere else from a jump host. On failure the fault says that nothing was sent. */
bool route_to_controller(Job *job, const Snapshot *snapshot, Route *route, Fault *fault);
bool route_to_broker(Job *job, const Broker *broker, Route *route, Fault *fault);
/* Of the plan's group, which the job's latest scan must have read. */
bool route_to_coordinator(Job *job, Route *route, Fault *fault);
int64_t request_deadline(const Job *job);

/* What became of a change to one partition or config. Its text lasts until the next round. */
typedef struct ChangeAnswer {
    Delivery delivery;
    const char *why; /* unless it was accepted */
    bool hopeless;
    size_t index;        /* of the row, or of the config in its intent */
    const char *subject; /* its name */
} ChangeAnswer;

ChangeAnswer answer_from_code(Job *job, int code, const char *message);
ChangeAnswer answer_from_fault(Job *job, const Fault *fault);
/* Journals the answers to one intent. It sorts them. */
void answers_record(Job *job, ChangeKind kind, ChangeAnswer *answers, size_t count);
