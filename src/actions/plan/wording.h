/* The phrases, tables and commands that the actions share. Strings are returned in the arena given. */
#pragma once

#include "actions/plan/plan.h"
#include "base/table.h"

/* The partitions that one warning is about, so that it is given once however many they are. */
typedef struct PartitionCount {
    size_t count;
    const char *topic; /* of the first */
    int32_t partition;
} PartitionCount;

void partition_count_add(PartitionCount *partitions, const char *topic, int32_t partition);
/* "orders-7", or "orders-7 and 3 more partitions". */
const char *partition_count_text(Arena *arena, PartitionCount partitions);
/* These add a warning, unless there are no partitions or brokers. The one %s in `text` stands for them. */
void wording_warn(Plan *plan, PartitionCount partitions, const char *text);
void wording_warn_brokers(Plan *plan, IdList brokers, const char *text);

/* "orders-7". */
const char *wording_row(Arena *arena, const PlanRow *row);
/* A confirmation phrase: `effect`, then "orders-7", "3 partitions of orders" or "12 partitions". */
const char *wording_phrase(Plan *plan, const char *effect);
/* The options that name a partition, "--topic orders --partition 7", quoted for a shell. */
const char *wording_options(Arena *arena, const char *topic, int32_t partition);

/* A table of a plan's first rows. The first column names the partition, and `cells` fills the others. */
void wording_table(const Plan *plan, size_t row_limit, const char *const *columns, size_t count,
                   void (*cells)(Table *table, const PlanRow *row), Doc *doc);
/* Counts the rows past the limit, if there are any. */
void wording_rest(size_t count, size_t row_limit, const char *noun, Doc *doc);

/* The plan's file as one word for a shell; a variable, if it has none. */
const char *wording_plan_file(Arena *arena, const Plan *plan);
/* Kafka's own tools read a plan file as it is, since they ignore the fields that they do not know. */
void wording_kafka_intro(bool uses_file, Doc *doc);
void wording_kafka_election(const Plan *plan, const char *type, Doc *doc);
void wording_kafka_reassignment(const Plan *plan, Doc *doc);
