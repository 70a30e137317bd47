/* Configs and layouts that make the next outage worse. */
#include "base/text.h"
#include "findings/checks/checks.h"
#include "model/min_isr.h"
#include "model/replication.h"

#include <strings.h>

typedef struct TopicSelection {
    StringList names;
    bool unhealthy; /* one of them is short of a replica now */
} TopicSelection;

typedef bool TopicTest(const Topic *topic, const TopicShape *shape);

static TopicSelection select_topics(const CheckContext *context, TopicTest *test)
{
    TopicSelection selection = {0};
    for (size_t i = 0; i < context->snapshot->topics.count; i++) {
        const Topic *topic = &context->snapshot->topics.items[i];
        if (topic->count > 0 && test(topic, &context->shapes[i])) {
            LIST_ADD(context->arena, selection.names, topic->name);
            selection.unhealthy = selection.unhealthy || context->shapes[i].unhealthy;
        }
    }
    return selection;
}

static bool has_too_few_replicas(const Topic *topic, const TopicShape *shape)
{
    return (int64_t)shape->least_replicas < topic->min_isr;
}

/* With one replica, it is not min ISR that makes a loss hurt. */
static bool has_no_margin(const Topic *topic, const TopicShape *shape)
{
    return (int64_t)shape->least_replicas == topic->min_isr && topic->min_isr > 1;
}

static bool elects_uncleanly(const Topic *topic, const TopicShape *shape)
{
    return shape->least_replicas > 1 && topic_elects_uncleanly(topic);
}

static bool shares_a_rack(const Topic *topic, const TopicShape *shape)
{
    (void)topic;
    return shape->one_rack;
}

static bool has_one_replica(const Topic *topic, const TopicShape *shape)
{
    (void)topic;
    return shape->least_replicas == 1;
}

static void show_min_isr(const CheckContext *context, Finding *finding, StringList names)
{
    finding->topics = names;
    for (size_t i = 0; i < MIN_OF(names.count, MOST_ROWS); i++) {
        const Topic *topic = snapshot_topic(context->snapshot, names.items[i]);
        size_t replicas = context->shapes[topic - context->snapshot->topics.items].least_replicas;
        doc_add(&finding->doc, ROLE_TEXT, 2, "%s: %s, min ISR %d (%s)", topic->name,
                fmt_counted((int64_t)replicas, "replica").text, topic->min_isr,
                words_source(topic->min_isr_source));
    }
    describe_rest(&finding->doc, 2, names.count, MOST_ROWS);
}

void check_rf_below_min_isr(CheckContext *context)
{
    TopicSelection below = select_topics(context, has_too_few_replicas);
    if (below.names.count == 0)
        return;
    Finding *finding = check_report(context, SEVERITY_WARNING, "fewer replicas than min ISR on %s",
                                    words_which(context->arena, "topic", &below.names));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Up to Kafka 3.6 every acks=all write there fails. From 3.7 it succeeds on fewer replicas than "
            "min ISR promises, but fails while a new replica catches up. So lower min ISR to the number of "
            "replicas, raise the replication factor, and then revert min ISR.");
    show_min_isr(context, finding, below.names);
}

void check_min_isr_equals_rf(CheckContext *context)
{
    TopicSelection equal = select_topics(context, has_no_margin);
    if (equal.names.count == 0)
        return;
    Finding *finding = check_report(context, equal.unhealthy ? SEVERITY_WARNING : SEVERITY_ADVICE,
                                    "min ISR equals the replication factor on %s",
                                    words_which(context->arena, "topic", &equal.names));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Any one loss or restart blocks acks=all writes. Keep one more replica than min ISR: three and "
            "two is usual.");
    show_min_isr(context, finding, equal.names);
}

static void name_topics(const CheckContext *context, Finding *finding, const char *label, StringList names)
{
    finding->topics = names;
    if (names.count > 0)
        doc_add(&finding->doc, ROLE_DIM, 0, "%s: %s.", label, words_names(context->arena, &names));
}

void check_min_isr_lowered(CheckContext *context)
{
    LIST(const PendingRevert *) reverts = {0};
    StringList topics = {0};
    FOR_EACH (const PendingRevert, revert, context->snapshot->past.reverts) {
        if (!min_isr_needs_revert(context->snapshot, revert))
            continue;
        LIST_ADD(context->arena, reverts, revert);
        if (!strings_contain(&topics, revert->name))
            LIST_ADD(context->arena, topics, revert->name);
    }
    if (reverts.count == 0)
        return;
    Finding *finding =
        check_report(context, SEVERITY_WARNING, "min ISR is still lowered on %s",
                     topics.count == 1 ? topics.items[0] : fmt_counted((int64_t)topics.count, "topic").text);
    finding->topics = topics;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Writes are acknowledged with fewer replicas than before. Once the replicas are in sync, undo "
            "the plans, latest first, with `kmedic plan undo --id PLAN`.");
    FOR_EACH (const PendingRevert *, revert, reverts)
        doc_add(&finding->doc, ROLE_TEXT, 2, "%s: set to %s by plan %s; it was %s", (*revert)->name,
                (*revert)->value ? (*revert)->value : "the brokers' value", (*revert)->plan,
                (*revert)->earlier ? (*revert)->earlier : "inherited");
}

void check_replication_lowered(CheckContext *context)
{
    LIST(const PendingRevert *) reverts = {0};
    StringList topics = {0};
    FOR_EACH (const PendingRevert, revert, context->snapshot->past.reverts) {
        if (!replication_needs_revert(context->snapshot, revert))
            continue;
        LIST_ADD(context->arena, reverts, revert);
        LIST_ADD(context->arena, topics, revert->name);
    }
    if (reverts.count == 0)
        return;
    strings_sort_distinct(&topics);
    Finding *finding =
        check_report(context, SEVERITY_WARNING, "the replication factor is still lowered on %s",
                     words_which(context->arena, "topic", &topics));
    finding->topics = topics;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "An evacuation dropped dead replicas that no broker could take. Once there are brokers for them, "
            "use `kmedic plan set-replication --topic TOPIC --factor N`.");
    for (size_t i = 0; i < MIN_OF(reverts.count, MOST_ROWS); i++)
        doc_add(&finding->doc, ROLE_TEXT, 2, "%s: had %s replicas before plan %s", reverts.items[i]->name,
                reverts.items[i]->earlier, reverts.items[i]->plan);
    describe_rest(&finding->doc, 2, reverts.count, MOST_ROWS);
}

void check_unclean_election_enabled(CheckContext *context)
{
    TopicSelection topics = select_topics(context, elects_uncleanly);
    if (topics.names.count == 0)
        return;
    Finding *finding = check_report(context, topics.unhealthy ? SEVERITY_WARNING : SEVERITY_ADVICE,
                                    "unclean election is on for %s: Kafka may drop records",
                                    words_which(context->arena, "topic", &topics.names));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "When the last in-sync replica goes, Kafka elects the first live replica in the list, however "
            "short its log. Set unclean.leader.election.enable=false unless these records can be spared.");
    name_topics(context, finding, "Topics", topics.names);
}

void check_single_rack(CheckContext *context)
{
    TopicSelection topics = select_topics(context, shares_a_rack);
    if (topics.names.count == 0)
        return;
    Finding *finding =
        check_report(context, SEVERITY_ADVICE, "partitions of %s have every replica in one rack",
                     words_which(context->arena, "topic", &topics.names));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Losing that rack takes them offline. Move a replica to another rack.");
    name_topics(context, finding, "Topics", topics.names);
}

static bool is_set_to(const Broker *broker, const char *key, const char *value)
{
    const Config *config = config_find(&broker->configs, key);
    return config && config->value && strcasecmp(config->value, value) == 0;
}

void check_auto_create_single_replica(CheckContext *context)
{
    IdList brokers = {0};
    FOR_EACH (const Broker, broker, context->snapshot->brokers)
        if (is_set_to(broker, "auto.create.topics.enable", "true") &&
            is_set_to(broker, "default.replication.factor", "1"))
            brokers = ids_with(context->arena, brokers, broker->id);
    if (brokers.count == 0 || context->snapshot->brokers.count < 2)
        return;

    Finding *finding =
        check_report(context, SEVERITY_ADVICE, "topics are created on first use, with a single replica");
    finding->brokers = brokers;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "On %s, raise default.replication.factor or set auto.create.topics.enable=false.",
            fmt_nodes("broker", brokers).text);
    name_topics(context, finding, "With one replica now", select_topics(context, has_one_replica).names);
}
