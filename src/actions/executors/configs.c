/* The steps of a plan of lasting settings. */
#include "actions/runner/configs.h"
#include "actions/executors/throttles.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/throttles.h"

#define CONFIG_PARTS (PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_REASSIGNMENTS))

typedef enum Standing {
    STANDING_DUE,
    STANDING_DONE,
    STANDING_STALE,
    STANDING_UNREAD,
    STANDING_COUNT,
} Standing;

/* One look at all of a plan's settings. */
typedef struct CheckContext {
    size_t counts[STANDING_COUNT];
    Standing *standings; /* one for each config */
    Error trouble;       /* with the first that is stale or unread */
} CheckContext;

static bool is_orphan(const ThrottleList *orphans, const PlanConfig *config)
{
    FOR_EACH (const Throttle, throttle, *orphans)
        if (throttle->scope == config->scope && text_equal(throttle->name, config->name) &&
            text_equal(throttle->key, config->key))
            return true;
    return false;
}

static const char *min_isr_objection(Job *job, const Topic *topic, const PlanConfig *config)
{
    const char *hazard = min_isr_hazard(&job->scratch, job->snapshot, topic);
    int64_t blocked =
        min_isr_would_block(job->snapshot, topic, min_isr_when_set_to(job->snapshot, config->value));
    if (hazard || blocked <= MAX_OF(config->blocks, 0))
        return hazard;
    return arena_printf(&job->scratch,
                        "replicas have left the ISR, so it would now block acks=all writes on %s",
                        fmt_counted(blocked, "partition").text);
}

/* `orphans` is NULL unless the settings are throttles. */
static Standing standing_of(Job *job, const PlanConfig *config, const ThrottleList *orphans, const char **why)
{
    const char *current;
    ConfigState reading = configs_read(job->snapshot, config->scope, config->name, config->key, &current);
    const Topic *topic = config->scope == SCOPE_TOPIC ? snapshot_topic(job->snapshot, config->name) : NULL;
    if (reading == CONFIG_STATE_GONE || (topic && uuid_conflict(topic->id, config->topic_id))) {
        *why = topic ? "the topic was deleted and created again" : "the topic no longer exists";
        return STANDING_STALE;
    }
    if (reading != CONFIG_STATE_KNOWN) {
        *why = reading == CONFIG_STATE_DOWN ? "the broker is down" : "it cannot be read";
        return STANDING_UNREAD;
    }
    if (text_equal(current, config->value))
        return STANDING_DONE;
    if (!text_equal(current, config->before))
        *why = arena_printf(&job->scratch, "it was %s and is now %s",
                            config->before ? config->before : "not set", current ? current : "not set");
    else if (orphans && !config->value && !is_orphan(orphans, config))
        *why = "a move now depends on it";
    else if (topic && text_equal(config->key, MIN_ISR_KEY))
        *why = min_isr_objection(job, topic, config);
    return *why ? STANDING_STALE : STANDING_DUE;
}

static bool survey(Job *job, CheckContext *found)
{
    /* Whether a throttle is an orphan depends on every topic's moves. */
    bool throttles = plan_owns_throttles(job->plan);
    StringList topics = {0};
    FOR_EACH (const PlanConfig, config, job->plan->configs)
        if (config->scope == SCOPE_TOPIC)
            LIST_ADD(&job->scratch, topics, config->name);
    Snapshot *snapshot = job_scan(job, job->plan->action->executor->parts, throttles ? NULL : &topics);
    if (!snapshot)
        return false;
    snapshot_release(job->snapshot);
    job->snapshot = snapshot;

    ThrottleList orphans = orphan_throttles(&job->scratch, snapshot);
    *found = (CheckContext){.standings = ARENA_ARRAY(&job->scratch, Standing, job->plan->configs.count)};
    for (size_t i = 0; i < job->plan->configs.count; i++) {
        const PlanConfig *config = &job->plan->configs.items[i];
        const char *why = NULL;
        found->standings[i] = standing_of(job, config, throttles ? &orphans : NULL, &why);
        found->counts[found->standings[i]]++;
        if (why && !found->trouble.status)
            error_set(&found->trouble, found->standings[i] == STANDING_STALE ? STATUS_REFUSED : STATUS_FAILED,
                      "%s of %s %s: %s", config->key, scope_name(config->scope), config->name, why);
    }
    return true;
}

static PendingRevert revert_of(const Job *job, const PlanConfig *config)
{
    return (PendingRevert){job->plan->id, config->scope,  config->name, config->key,
                           config->value, config->before, .at = UNKNOWN};
}

static void change_what_is_due(Job *job, const CheckContext *found, Error *error)
{
    ConfigChanges changes = {0};
    for (size_t i = 0; i < job->plan->configs.count && !job->halted; i++) {
        const PlanConfig *config = &job->plan->configs.items[i];
        if (found->standings[i] != STANDING_DUE)
            continue;
        if (config->needs_revert)
            configs_record_pending(job, revert_of(job, config));
        LIST_ADD(
            &job->scratch, changes,
            (ConfigChange){
                .scope = config->scope, .name = config->name, .key = config->key, .value = config->value});
    }
    configs_change(job, job->snapshot, &changes, error);
}

/* Kafka took it and the brokers do not show it, so one of the two is wrong. */
static bool accepted_but_unseen(const Job *job, const CheckContext *found)
{
    for (size_t i = 0; i < job->plan->configs.count; i++) {
        const PlanConfig *config = &job->plan->configs.items[i];
        FOR_EACH (const ConfigChange, change, job->run->record->configs)
            if (found->standings[i] == STANDING_DUE && change->delivery == DELIVERY_ACCEPTED &&
                text_equal(change->name, config->name) && text_equal(change->key, config->key))
                return true;
    }
    return false;
}

/* A config that is safe again settles what any plan owed on it; one that never changed, this plan's debt. */
static void settle_reverts(Job *job, const CheckContext *found)
{
    for (size_t i = 0; i < job->plan->configs.count; i++) {
        const PlanConfig *config = &job->plan->configs.items[i];
        bool safe_again = found->standings[i] == STANDING_DONE && !config->needs_revert;
        LIST(PendingRevert) settled = {0};
        FOR_EACH (const PendingRevert, revert, journal_state_past(job->journalled)->reverts) {
            bool same = revert->scope == config->scope && text_equal(revert->name, config->name) &&
                        text_equal(revert->key, config->key);
            bool never_made = found->standings[i] == STANDING_DUE && text_equal(revert->plan, job->plan->id);
            bool restored =
                found->standings[i] == STANDING_DONE && text_equal(revert->earlier, config->value);
            if (same && (safe_again || never_made || restored))
                LIST_ADD(&job->scratch, settled, revert_of(job, config))->plan =
                    arena_strdup(&job->scratch, revert->plan);
        }
        FOR_EACH (const PendingRevert, revert, settled)
            configs_record_reverted(job, *revert);
    }
}

static Outcome carry_out(Job *job)
{
    CheckContext found = {0};
    Error error = {0};
    bool current = false; /* nothing was sent since the survey */
    for (int tries = 0; !current && job_pause(job, job->blind_since || error.status ? SECONDS(1) : 0);) {
        if (!survey(job, &found))
            continue;
        current = true;
        if (found.trouble.status && !job->run->record->touched) {
            job_halt(job, found.trouble.status, "the plan is stale: %s; draft it again",
                     found.trouble.message);
        } else if (found.counts[STANDING_DUE] > 0 && tries++ < MOST_TRIES) {
            change_what_is_due(job, &found, &error);
            current = false;
        }
    }

    size_t done = found.counts[STANDING_DONE];
    job->settings_left = !current || found.counts[STANDING_DUE] + found.counts[STANDING_UNREAD] > 0;
    if (!current)
        return run_record_made_configs(job->run->record) ? OUTCOME_UNKNOWN
               : done && job->run->record->touched       ? OUTCOME_PARTIAL
                                                         : OUTCOME_UNCHANGED;
    if (accepted_but_unseen(job, &found)) {
        job_halt(job, STATUS_UNKNOWN, "Kafka accepted the change, but its effect does not show");
        return OUTCOME_UNKNOWN;
    }
    if (!job->halted)
        settle_reverts(job, &found);
    job->settings_left |= job->halted;
    if (done == job->plan->configs.count)
        return OUTCOME_DONE;
    if (!job->why.status)
        job->why = found.trouble.status ? found.trouble : error;
    if (found.counts[STANDING_UNREAD] && run_record_made_configs(job->run->record))
        return OUTCOME_UNKNOWN;
    return done && job->run->record->touched ? OUTCOME_PARTIAL : OUTCOME_UNCHANGED;
}

const Executor config_executor = {
    .acls = {{OPERATION_DESCRIBE, ON_CLUSTER, ACL_ALWAYS},
             {OPERATION_DESCRIBE, ON_TOPIC, ACL_ALWAYS},
             {OPERATION_ALTER_CONFIGS, ON_TOPIC, ACL_ALWAYS}},
    .parts = CONFIG_PARTS | PART_BIT(PART_BROKER_CONFIGS) | PART_BIT(PART_ELIGIBLE),
    .carry_out = carry_out,
};

const Executor throttle_executor = {
    .acls = {{OPERATION_DESCRIBE, ON_CLUSTER, ACL_ALWAYS},
             {OPERATION_ALTER_CONFIGS, ON_CLUSTER, ACL_IF_BROKER_CONFIG},
             {OPERATION_DESCRIBE, ON_TOPIC, ACL_ALWAYS},
             {OPERATION_ALTER_CONFIGS, ON_TOPIC, ACL_ALWAYS}},
    .parts = CONFIG_PARTS | PART_BIT(PART_BROKER_CONFIGS),
    .carry_out = carry_out,
    .revert_throttles = throttles_revert,
};
