/* Changing topics' and brokers' settings, and seeing that they changed. */
#pragma once

#include "actions/runner/job.h"

typedef enum ConfigState {
    CONFIG_STATE_KNOWN,
    CONFIG_STATE_GONE,   /* the topic does not exist */
    CONFIG_STATE_DOWN,   /* the broker is not listed, and only it can change its settings */
    CONFIG_STATE_FAILED, /* it is there, but did not say */
} ConfigState;

/* A look with the settings of the brokers and of these topics; as job_scan. */
Snapshot *configs_scan(Job *job, const StringList *topics);
/* The value set on that very topic or broker, or NULL. It belongs to the snapshot. */
ConfigState configs_read(const Snapshot *snapshot, ConfigScope scope, const char *name, const char *key,
                         const char **value);

/* Journals the changes, sends them, and waits to read them back. False, with the reason, unless all were seen
 * or their brokers have gone down. */
bool configs_change(Job *job, const Snapshot *snapshot, const ConfigChanges *changes, Error *error);
/* Waits until the last changes in the journal are seen, or can no longer apply: a late one would undo what
 * came after it. Returns as configs_change does. */
bool configs_await(Job *job, Error *error);

/* Journal that the debt's plan owes a setting, and that it no longer does. The time is not used. */
void configs_record_pending(Job *job, PendingRevert revert);
void configs_record_reverted(Job *job, PendingRevert revert);
