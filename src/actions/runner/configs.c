#include "actions/runner/configs.h"

#include "actions/runner/changes.h"
#include "actions/runner/delivery.h"
#include "base/text.h"

enum {
    VERIFY_GAP = 50, /* milliseconds; it doubles up to a second */
};

Snapshot *configs_scan(Job *job, const StringList *topics)
{
    return job_scan(job, PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_BROKER_CONFIGS), topics);
}

static const char *subject_of(Job *job, const ConfigChange *change)
{
    return arena_printf(&job->scratch, "%s of %s %s", change->key, scope_name(change->scope), change->name);
}

static bool record_intent(Job *job, const ConfigChanges *changes)
{
    JsonWriter json;
    job_begin(job, &json, ENTRY_INTENT, LEVEL_INFO, NULL);
    json_put_string(&json, "request", change_table[CHANGE_CONFIGS].name);
    json_begin_array(&json, "configs");
    FOR_EACH (const ConfigChange, change, *changes) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "scope", scope_name(change->scope));
        json_put_string(&json, "name", change->name);
        json_put_string(&json, "key", change->key);
        json_put_string(&json, "value", change->value);
        json_end_object(&json);
    }
    json_end_array(&json);
    return job_record(job, &json);
}

/* Topics' configs travel together; each broker's go to that broker. */
static bool travel_together(const ConfigChange *a, const ConfigChange *b)
{
    return a->scope == b->scope && (a->scope == SCOPE_TOPIC || text_equal(a->name, b->name));
}

static bool route_for(Job *job, const Snapshot *snapshot, const ConfigChange *change, Route *route,
                      Fault *fault)
{
    if (change->scope == SCOPE_TOPIC)
        return route_to_controller(job, snapshot, route, fault);
    const Broker *broker = snapshot_listed_broker(snapshot, change->name);
    *fault = (Fault){0};
    return broker ? route_to_broker(job, broker, route, fault)
                  : fault_set(fault, FAULT_NETWORK, "the broker is down");
}

static ChangeAnswer answer_for(Job *job, const ConfigChange *change, const AlterConfigsReply *reply)
{
    FOR_EACH (const ResourceResult, result, *reply)
        if (text_equal(result->resource.name, change->name))
            return answer_from_code(job, result->code, result->message);
    return (ChangeAnswer){.delivery = DELIVERY_UNANSWERED, .why = "the reply did not mention the config"};
}

/* Sends the change at `first` with the later ones that can go with it, and fills in their answers. */
static void send_together(Job *job, const Snapshot *snapshot, const ConfigChanges *changes, size_t first,
                          ChangeAnswer *answers)
{
    LIST(size_t) members = {0};
    LIST(ConfigEdit) edits = {0};
    for (size_t i = first; i < changes->count && edits.count < LARGEST_BATCH; i++) {
        const ConfigChange *change = &changes->items[i];
        if (!travel_together(&changes->items[first], change))
            continue;
        Resource resource = {change->scope == SCOPE_TOPIC ? RESOURCE_TOPIC : RESOURCE_BROKER, change->name};
        LIST_ADD(
            &job->scratch, edits,
            (ConfigEdit){resource, change->key, change->value ? CONFIG_SET : CONFIG_DELETE, change->value});
        LIST_ADD(&job->scratch, members, i);
    }

    Route route;
    Fault fault;
    AlterConfigsReply reply = {0};
    bool answered = route_for(job, snapshot, &changes->items[first], &route, &fault);
    if (answered) {
        route.deadline = request_deadline(job);
        Call *call =
            alter_configs_start(job->writer, route, (AlterConfigsAsk){edits.items, edits.count, false});
        answered = alter_configs_finish(call, &job->scratch, &reply, &fault);
    }
    FOR_EACH (const size_t, member, members) {
        const ConfigChange *change = &changes->items[*member];
        answers[*member] = answered ? answer_for(job, change, &reply) : answer_from_fault(job, &fault);
        answers[*member].index = *member;
        answers[*member].subject = subject_of(job, change);
    }
}

/* While ZooKeeper is away, each change holds an I/O thread. A broker gives its own configs from memory, so
 * only a topic's show that it is not. */
static bool check_zookeeper(Job *job, const Snapshot *snapshot, Error *error)
{
    if (snapshot->mode != MODE_ZOOKEEPER)
        return true;
    FOR_EACH (const Topic, topic, snapshot->topics)
        if (topic->configs_known)
            return true;
    Snapshot *all = collector_scan(job->collector, (Scope){.parts = PART_BIT(PART_MIN_ISR)}, error);
    if (!all)
        return false;
    PartState state = all->parts[PART_MIN_ISR];
    if (!state.at)
        error_set(error, STATUS_FAILED, "ZooKeeper may be down, so no config is changed: %s",
                  state.error ? state.error : "no answer");
    snapshot_release(all);
    return state.at != 0;
}

bool configs_change(Job *job, const Snapshot *snapshot, const ConfigChanges *changes, Error *error)
{
    if (!check_zookeeper(job, snapshot, error))
        return false;
    if (!job_pause(job, 0) || !record_intent(job, changes))
        return FAIL(error, STATUS_FAILED, "%s", job->why.message);

    ChangeAnswer *answers = ARENA_ARRAY(&job->scratch, ChangeAnswer, changes->count);
    for (size_t i = 0; i < changes->count; i++)
        if (!answers[i].subject)
            send_together(job, snapshot, changes, i, answers);
    answers_record(job, CHANGE_CONFIGS, answers, changes->count);

    bool all_seen = configs_await(job, error);
    for (size_t i = 0; i < changes->count && !job->halted; i++)
        if (answers[i].delivery == DELIVERY_REFUSED ||
            (answers[i].delivery == DELIVERY_DOUBTFUL && !all_seen))
            return FAIL(error, STATUS_FAILED, "%s: %s", answers[i].subject, answers[i].why);
    return all_seen;
}

/* The first change that was sent and does not show, or NULL. Sets `waiting` if one of them may still come. */
static const ConfigChange *first_unseen(const Job *job, const Snapshot *snapshot, bool *waiting)
{
    const RunRecord *record = job->run->record;
    const ConfigChange *unseen = NULL;
    *waiting = false;
    FOR_EACH (const ConfigChange, change, record->configs) {
        const char *value;
        ConfigState state = configs_read(snapshot, change->scope, change->name, change->key, &value);
        bool shows = state == CONFIG_STATE_KNOWN && text_equal(value, change->value);
        if (change->delivery == DELIVERY_REFUSED || shows || state == CONFIG_STATE_GONE ||
            state == CONFIG_STATE_DOWN)
            continue;
        *waiting |= clock_wall() < record->configs_at + doubt_window(job, change->delivery);
        unseen = unseen ? unseen : change;
    }
    return unseen;
}

bool configs_await(Job *job, Error *error)
{
    StringList topics = {0};
    FOR_EACH (const ConfigChange, change, job->run->record->configs) {
        job->configs_in_doubt |= change->delivery != DELIVERY_REFUSED;
        if (change->scope == SCOPE_TOPIC && !strings_contain(&topics, change->name))
            LIST_ADD(&job->scratch, topics, change->name);
    }

    const ConfigChange *unseen = NULL;
    for (int64_t gap = 0; job->configs_in_doubt; gap = MIN_OF(MAX_OF(gap * 2, VERIFY_GAP), SECONDS(1))) {
        if (!job_pause(job, gap))
            return FAIL(error, STATUS_FAILED, "%s", job->why.message);
        Snapshot *snapshot = configs_scan(job, &topics);
        if (snapshot)
            unseen = first_unseen(job, snapshot, &job->configs_in_doubt);
        snapshot_release(snapshot);
        if (unseen && job->configs_in_doubt)
            job_explain_doubt(job, job->run->record->configs_at, unseen->delivery);
    }
    return !unseen ||
           FAIL(error, STATUS_FAILED, "the change to %s did not take effect", subject_of(job, unseen));
}

const PendingRevert *configs_pending(const Job *job, const char *name, const char *key)
{
    FOR_EACH (const PendingRevert, revert, journal_state_past(job->journalled)->reverts)
        if (text_equal(revert->plan, job->plan->id) && text_equal(revert->name, name) &&
            text_equal(revert->key, key))
            return revert;
    return NULL;
}

void configs_record_pending(Job *job, PendingRevert revert)
{
    JsonWriter json;
    revert_begin_entry(&json, ENTRY_PENDING_REVERT, &revert);
    job_record(job, &json);
}

void configs_record_reverted(Job *job, PendingRevert revert)
{
    JsonWriter json;
    revert_begin_entry(&json, ENTRY_REVERTED, &revert);
    job_record(job, &json);
}
