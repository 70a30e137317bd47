/* Changing topics' and brokers' configs, and verifying that they changed. */
#pragma once

#include "actions/runner/job.h"
#include "model/own_config.h"

/* A snapshot with the configs of the brokers and of these topics; as job_scan. */
Snapshot *configs_scan(Job *job, const StringList *topics);

/* Journals the changes, sends them, and waits to verify them. False, with the reason, unless all were seen
 * or their brokers have gone down. */
bool configs_change(Job *job, const Snapshot *snapshot, const ConfigChanges *changes, Error *error);
/* Waits until the last changes in the journal are seen, or can no longer apply: a late one would undo what
 * came after it. Returns as configs_change does. */
bool configs_await(Job *job, Error *error);

/* What the job's own plan has still to revert of this config, or NULL. */
const PendingRevert *configs_pending(const Job *job, const char *name, const char *key);
/* Journal that a plan has a config to revert, and that it no longer has. The time is not used. */
void configs_record_pending(Job *job, PendingRevert revert);
void configs_record_reverted(Job *job, PendingRevert revert);
