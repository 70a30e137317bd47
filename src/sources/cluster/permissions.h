/* What the user may do, as the brokers' authorizer says. Asking changes nothing. */
#pragma once

#include "kafka/types.h"
#include "sources/cluster/collector.h"

/* No topic or group has this name, so only an ACL on all of them covers it. */
#define ANY_NAME "7f3c9e-kmedic-rights-check"

typedef enum AclResourceType {
    ON_CLUSTER,
    ON_TOPIC,
    ON_GROUP,
} AclResourceType;

typedef enum AclDecision {
    ACL_UNKNOWN,
    ACL_ALLOWED,
    ACL_DENIED,
} AclDecision;

typedef struct Permission {
    Operation operation;
    AclResourceType resource;
    const char *name; /* of the topic or group; NULL for all of them */
    AclDecision decision;
} Permission;

typedef LIST(Permission) PermissionList;

/* Fills in the standings that the snapshot's brokers tell by `deadline` (on clock_monotonic). */
void permissions_read(Collector *collector, const Snapshot *snapshot, PermissionList *permissions,
                      int64_t deadline);

/* As Kafka's tools spell it: "AlterConfigs". */
const char *operation_name(Operation operation);
/* "Alter on the cluster"; "Read on topic orders"; "Describe on all groups" */
const char *permission_text(Arena *arena, const Permission *permission);
/* The arguments of kafka-acls.sh that name it: "--operation Alter --cluster" */
const char *permission_arguments(Arena *arena, const Permission *permission);
/* "User:oncall", or NULL if only the broker knows what the login stands for. */
const char *permissions_principal(Arena *arena, const Settings *settings);
/* What goes before permission_arguments: "kafka-acls.sh ... --add --allow-principal User:oncall" */
const char *permissions_grant_command(Arena *arena, const Settings *settings);
