/* The permissions that actions need, checked against those that the user has. */
#pragma once

#include "actions/plan/action.h"
#include "sources/cluster/permissions.h"

/* Whether the action needs this operation on this type of resource: the cluster, or the topics or the group
 * that it touches. */
bool action_needs_acl(const Action *action, Operation operation, AclResourceType resource);

/* Adds to an unsealed plan the permissions that the user lacks for it, and any that were not checked. */
void acls_warn(Plan *plan, Collector *collector, const Snapshot *snapshot);
/* Adds to the error of a refused draft the permissions that the user lacks for it, if any. */
void acls_explain_refusal(const Intent *intent, Collector *collector, const Snapshot *snapshot, Error *error);
/* Fails with STATUS_REFUSED if the user is known to lack a permission, so that no plan stops halfway. */
bool acls_are_held(const Plan *plan, Collector *collector, const Snapshot *snapshot, Error *error);
