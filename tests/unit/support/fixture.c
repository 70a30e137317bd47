#include "fixture.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/snapshot_fields.h"
#include "sources/recording/recorder.h"

#include <string.h>

/* One statement. Its words live in the snapshot's arena. */
typedef struct Line {
    Snapshot *snapshot;
    Arena *arena;
    StringList words;
} Line;

#define LAST(list) (&(list).items[(list).count - 1])

static const char *word(const Line *line, size_t at)
{
    if (at >= line->words.count)
        die(arena_printf(line->arena, "fixture: too few words after %s", line->words.items[0]));
    return line->words.items[at];
}

static bool has(const Line *line, const char *flag)
{
    return strings_contain(&line->words, flag);
}

static const char *value(const Line *line, const char *key)
{
    FOR_EACH (const char *, item, line->words)
        if (text_starts_with(*item, key) && (*item)[strlen(key)] == '=')
            return *item + strlen(key) + 1;
    return NULL;
}

static int64_t to_number(const Line *line, const char *text)
{
    int64_t number = UNKNOWN;
    if (text && !parse_int(text, -1, INT64_MAX, &number))
        die(arena_printf(line->arena, "fixture: %s is not a number", text));
    return number;
}

static int64_t number_or(const Line *line, const char *key, int64_t otherwise)
{
    return value(line, key) ? to_number(line, value(line, key)) : otherwise;
}

static int64_t number(const Line *line, const char *key)
{
    return number_or(line, key, UNKNOWN);
}

static int32_t id_at(const Line *line, size_t at)
{
    return (int32_t)to_number(line, word(line, at));
}

static IdList to_ids(const Line *line, const char *text)
{
    IdList list = {0};
    Error error;
    if (text && *text && !parse_ids(line->arena, text, &list, &error))
        die(error.message);
    return list;
}

static IdList ids(const Line *line, const char *key)
{
    return to_ids(line, value(line, key));
}

static int64_t since(const Line *line)
{
    return value(line, "for") ? FIXTURE_NOW - SECONDS(number(line, "for")) : UNKNOWN;
}

static Uuid topic_id(const Line *line)
{
    return (Uuid){{(uint8_t)number_or(line, "id", 0)}};
}

static ConfigList settings(const Line *line)
{
    ConfigList configs = {0};
    FOR_EACH (const char *, item, line->words) {
        size_t length = strcspn(*item, "=");
        if ((*item)[length] && memchr(*item, '.', length))
            LIST_ADD(line->arena, configs,
                     (Config){arena_strndup(line->arena, *item, length), *item + length + 1, CONFIG_OWN});
    }
    return configs;
}

static void read_cluster(const Line *line)
{
    Snapshot *snapshot = line->snapshot;
    snapshot->mode = has(line, "zookeeper") ? MODE_ZOOKEEPER : MODE_KRAFT;
    snapshot->source = has(line, "text") ? SOURCE_TEXT : SOURCE_CLUSTER;
    snapshot->migrating = has(line, "migrating");
    snapshot->eligible_enabled = has(line, "elr");
    snapshot->frozen = has(line, "frozen");
    if (value(line, "id"))
        snapshot->cluster_id = value(line, "id");
}

static void read_gap(const Line *line)
{
    LIST_ADD(line->arena, line->snapshot->gaps, word(line, 1));
}

static void read_part(const Line *line)
{
    for (Part part = 0; part < PART_COUNT; part++) {
        if (text_contains(part_name(part), word(line, 1)) ||
            text_equal(part_fields[part].key, word(line, 1))) {
            line->snapshot->parts[part] = (PartState){.error = has(line, "failed") ? "timed out" : NULL};
            return;
        }
    }
    die("fixture: no such part");
}

static Broker *add_broker(const Line *line, int32_t id, BrokerState state)
{
    Broker *broker = snapshot_add_broker(line->snapshot, id, state);
    broker->host = arena_printf(line->arena, "kafka-%d", id);
    broker->port = 9092;
    return broker;
}

static void read_brokers(const Line *line)
{
    IdList list = to_ids(line, word(line, 1));
    FOR_EACH_ID (id, list)
        add_broker(line, id, BROKER_UP);
}

static void read_broker(const Line *line)
{
    Broker *broker = add_broker(line, id_at(line, 1), BROKER_UP);
    broker->starting = has(line, "starting");
    if (has(line, "down") || broker->starting)
        broker->state = BROKER_DOWN;
    if (has(line, "unknown"))
        broker->state = BROKER_UNKNOWN;
    if (has(line, "unreachable")) {
        broker->state = BROKER_UNREACHABLE;
        broker->error = "connection refused";
    }
    broker->rack = value(line, "rack");
    broker->since = since(line);
    broker->configs = settings(line);
}

static void read_dir(const Line *line)
{
    LIST_ADD(line->arena, LAST(line->snapshot->brokers)->log_dirs,
             (LogDir){word(line, 1), has(line, "offline"), number(line, "total"), number(line, "usable"),
                      has(line, "cordoned"), number(line, "logs")});
}

static void read_topic(const Line *line)
{
    Topic *topic = snapshot_add_topic(line->snapshot, word(line, 1), topic_id(line));
    topic->min_isr = (int32_t)number(line, "min");
    topic->min_isr_source = topic->min_isr == UNKNOWN ? CONFIG_UNKNOWN : CONFIG_OWN;
    topic->configs_known = true;
    topic->configs = settings(line);
}

static void read_partition(const Line *line)
{
    IdList replicas = ids(line, "replicas");
    IdList isr = value(line, "isr") ? ids(line, "isr") : replicas;
    int64_t leader = number_or(line, "leader", value(line, "isr") || !isr.count ? NO_NODE : isr.ids[0]);
    Partition *partition =
        snapshot_add_partition(line->snapshot, id_at(line, 1), (int32_t)leader, replicas, isr);
    partition->leader_epoch = (int32_t)number_or(line, "epoch", 0);

    static const char *const rare[] = {"elr",      "last",      "offline", "adding",
                                       "removing", "observers", "hwm",     "for"};
    bool detailed = leader == NO_NODE;
    for (size_t i = 0; i < COUNT_OF(rare); i++)
        detailed = detailed || value(line, rare[i]);
    if (!detailed)
        return;
    *snapshot_edit_detail(line->snapshot, partition) = (PartitionDetail){
        .eligible_known = value(line, "elr") != NULL,
        .eligible = ids(line, "elr"),
        .last_leader = ids(line, "last"),
        .offline_replicas = ids(line, "offline"),
        .adding = ids(line, "adding"),
        .removing = ids(line, "removing"),
        .observers = ids(line, "observers"),
        .unhealthy_since = since(line),
        .last_high_watermark = number(line, "hwm"),
    };
}

static void read_log(const Line *line)
{
    ReplicaLog log = {.broker = id_at(line, 1),
                      .last_epoch = (int32_t)number(line, "epoch"),
                      .log_start = number_or(line, "start", value(line, "end") ? 0 : UNKNOWN),
                      .log_end = number(line, "end"),
                      .last_timestamp = UNKNOWN,
                      .size = number(line, "size"),
                      .error = value(line, "end") ? NULL : "timed out"};
    char *rest = arena_strdup(line->arena, value(line, "epochs"));
    while (rest) {
        int32_t epoch = (int32_t)to_number(line, strsep(&rest, ":"));
        int64_t end = to_number(line, strsep(&rest, ","));
        LIST_ADD(line->arena, log.epochs, (EpochEnd){epoch, end});
    }
    PartitionDetail *detail = snapshot_edit_detail(line->snapshot, LAST(line->snapshot->partitions));
    LIST_ADD(line->arena, detail->logs, log);
}

static void read_group(const Line *line)
{
    const char *state = value(line, "state");
    Group group = {.id = word(line, 1), .state = state ? state : "Empty", .is_share = has(line, "share")};
    if (value(line, "client"))
        LIST_ADD(line->arena, group.clients, value(line, "client"));
    LIST_ADD(line->arena, line->snapshot->groups, group);
}

static void read_commit(const Line *line)
{
    LIST_ADD(line->arena, LAST(line->snapshot->groups)->commits,
             (CommittedOffset){.topic = word(line, 1),
                               .partition = id_at(line, 2),
                               .epoch = (int32_t)number(line, "epoch"),
                               .offset = number(line, "offset"),
                               .log_start = number(line, "start"),
                               .log_end = number(line, "end"),
                               .epoch_end = number(line, "epoch_end")});
}

static void read_quorum(const Line *line)
{
    Quorum *quorum = &line->snapshot->quorum;
    quorum->leader = (int32_t)number(line, "leader");
    quorum->described = quorum->leader != NO_NODE;
    quorum->leaderless = !quorum->described;
    quorum->epoch = (int32_t)number_or(line, "epoch", quorum->described ? 1 : UNKNOWN);
    quorum->high_watermark = quorum->described ? 100000 : UNKNOWN;
    if (value(line, "calm")) {
        quorum->at = FIXTURE_NOW;
        quorum->calm_since = FIXTURE_NOW - SECONDS(number(line, "calm"));
        LIST_ADD(line->arena, quorum->terms,
                 (EpochSpan){quorum->calm_since - MINUTES(1), quorum->leader, quorum->epoch,
                             .epoch = quorum->epoch});
    }
}

static QuorumNode read_member(const Line *line)
{
    const Quorum *quorum = &line->snapshot->quorum;
    QuorumNode node = quorum_node(id_at(line, 1));
    node.moved = has(line, "moved");
    node.still_for = SECONDS(number_or(line, "still", 0));
    if (quorum->described) {
        node.lag = number_or(line, "lag", 0);
        node.log_end = quorum->high_watermark - node.lag;
        node.fetch_age = MAX_OF(SECONDS(number_or(line, "fetched", 0)), UNKNOWN);
        node.caught_up_age = value(line, "caught_up") ? SECONDS(number(line, "caught_up")) : node.fetch_age;
    }
    return node;
}

static void read_voter(const Line *line)
{
    Quorum *quorum = &line->snapshot->quorum;
    QuorumNode node = read_member(line);
    if (has(line, "silent")) {
        node.reach = REACH_NO;
        node.error = "connection refused";
    } else if (has(line, "forbidden")) {
        node.reach = REACH_YES;
        node.error = "CLUSTER_AUTHORIZATION_FAILED";
    } else if (!has(line, "unasked")) {
        node.reach = REACH_YES;
        node.epoch = (int32_t)number_or(line, "epoch", quorum->epoch);
        node.leader = (int32_t)number_or(line, "follows", quorum->leader);
    }
    LIST_ADD(line->arena, quorum->voters, node);
}

static void read_observer(const Line *line)
{
    LIST_ADD(line->arena, line->snapshot->quorum.observers, read_member(line));
}

static void read_truncation(const Line *line)
{
    Truncation truncation = {.plan = "plan-1",
                             .topic = word(line, 1),
                             .topic_id = topic_id(line),
                             .partition = id_at(line, 2),
                             .at = FIXTURE_NOW - MINUTES(1),
                             .offset = number(line, "offset")};
    if (value(line, "group"))
        LIST_ADD(line->arena, truncation.groups,
                 (GroupOffset){value(line, "group"), number(line, "committed")});
    LIST_ADD(line->arena, line->snapshot->past.truncations, truncation);
}

static void read_revert(const Line *line)
{
    LIST_ADD(line->arena, line->snapshot->past.reverts,
             (PendingRevert){.plan = "plan-1",
                             .scope = text_equal(word(line, 1), "broker") ? SCOPE_BROKER : SCOPE_TOPIC,
                             .name = word(line, 2),
                             .key = word(line, 3),
                             .value = value(line, "value"),
                             .earlier = value(line, "earlier"),
                             .in_use = has(line, "in-use"),
                             .at = FIXTURE_NOW - MINUTES(1)});
}

static const struct {
    const char *name;
    void (*read)(const Line *line);
} statements[] = {
    {"cluster", read_cluster}, {"gap", read_gap},       {"unknown", read_part},      {"failed", read_part},
    {"brokers", read_brokers}, {"broker", read_broker}, {"dir", read_dir},           {"topic", read_topic},
    {"p", read_partition},     {"copy", read_log},      {"group", read_group},       {"commit", read_commit},
    {"quorum", read_quorum},   {"voter", read_voter},   {"observer", read_observer}, {"cut", read_truncation},
    {"debt", read_revert},
};

static void read_statement(Snapshot *snapshot, char *text)
{
    Line line = {.snapshot = snapshot, .arena = &snapshot->arena};
    while (text) {
        const char *next = strsep(&text, " ");
        if (*next)
            LIST_ADD(line.arena, line.words, next);
    }
    if (line.words.count == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (text_equal(statements[i].name, word(&line, 0))) {
            statements[i].read(&line);
            return;
        }
    }
    die(arena_printf(line.arena, "fixture: no statement is called %s", word(&line, 0)));
}

Snapshot *fixture(const char *text)
{
    Snapshot *snapshot = snapshot_new(SOURCE_CLUSTER, FIXTURE_NOW);
    snapshot->cluster_id = "test-cluster";
    snapshot->mode = MODE_KRAFT;
    for (Part part = 0; part < PART_COUNT; part++)
        snapshot->parts[part].at = FIXTURE_NOW;
    for (char *rest = arena_strdup(&snapshot->arena, text); rest;)
        read_statement(snapshot, strsep(&rest, ";\n"));
    snapshot_index(snapshot, BROKER_DOWN);
    return snapshot;
}

const char *doc_text(const Doc *doc)
{
    Buf text = {0};
    doc_render(doc, 0, &text);
    return buf_finish(&text, doc->arena);
}

void recording_of(Buf *out, const Snapshot *snapshot)
{
    Recorder recorder = {0};
    recorder_add(&recorder, out, snapshot, 0, NULL, &(TimelineLines){0});
    recorder_free(&recorder);
}

Snapshot *recording_parse(const char *text, Error *error)
{
    Buf copy = {0};
    buf_puts(&copy, text);
    Recording *recording = recording_open(&copy, "f", error);
    Snapshot *last = recording ? recording_frame(recording, recording_length(recording) - 1, error) : NULL;
    recording_close(recording);
    return last;
}
