/* What the user may do, as the brokers' authorizer says. Asking changes nothing. */
#pragma once

#include "kafka/types.h"
#include "sources/cluster/collector.h"

/* No topic or group has this name, so only an ACL on all of them covers it. */
#define ANY_NAME "7f3c9e-kmedic-rights-check"

typedef enum Realm {
    ON_CLUSTER,
    ON_TOPIC,
    ON_GROUP,
} Realm;

typedef enum Standing {
    RIGHT_UNKNOWN,
    RIGHT_HELD,
    RIGHT_LACKED,
} Standing;

typedef struct Right {
    Operation operation;
    Realm realm;
    const char *name; /* of the topic or group; NULL for all of them */
    Standing standing;
} Right;

typedef LIST(Right) RightList;

/* Fills in the standings that the snapshot's brokers tell by `deadline` (on clock_monotonic). */
void rights_read(Observer *observer, const Snapshot *snapshot, RightList *rights, int64_t deadline);

/* As Kafka's tools spell it: "AlterConfigs". */
const char *operation_name(Operation operation);
/* "Alter on the cluster"; "Read on topic orders"; "Describe on all groups" */
const char *right_text(Arena *arena, const Right *right);
/* The arguments of kafka-acls.sh that name it: "--operation Alter --cluster" */
const char *right_arguments(Arena *arena, const Right *right);
/* "User:oncall", or NULL if only the broker knows what the login stands for. */
const char *rights_principal(Arena *arena, const Settings *settings);
/* What goes before right_arguments: "kafka-acls.sh ... --add --allow-principal User:oncall" */
const char *rights_grant_command(Arena *arena, const Settings *settings);
