/* Kafka's reassignment JSON, read and written. */
#pragma once

#include "actions/plan/plan.h"

typedef struct Assignment {
    const char *topic;
    int32_t partition;
    IdList replicas;
    const char *log_dir; /* the first that is not "any", or NULL */
    size_t entry;        /* its place in the file, from 1 */
} Assignment;

typedef struct AssignmentFile {
    LIST(Assignment) entries; /* by topic and partition; at least one */
    bool is_rollback;         /* it stood under the heading that Kafka gives the present assignment */
} AssignmentFile;

/* Finds the reassignment in decoded text: bare JSON, or what kafka-reassign-partitions printed, with or
 * without a shell's lines around it. Fails with STATUS_BAD_INPUT, naming `source` and the line or entry. */
bool assignment_parse(Arena *arena, const Buf *text, const char *source, AssignmentFile *file, Error *error);

typedef enum Direction {
    DIRECTION_FORWARD,
    DIRECTION_BACK,
} Direction;

/* Whether an action's plans may move replicas, and so may have a form in Kafka's JSON. */
bool assignment_suits(const struct Action *action);
/* Writes the lists that a plan leads to, or those that it starts from. Fails with STATUS_FAILED. */
bool assignment_export(const Plan *plan, Direction direction, const char *path, Error *error);
