#include "logs/counts.h"

#include "base/clock.h"
#include "base/mem.h"
#include "logs/match.h"
#include "logs/quote.h"
#include "logs/stamp.h"

#include <stdlib.h>
#include <string.h>

/* A passing cause is a fault once it has gone on for this long. A node's restart takes a while itself. */
#define LASTING MINUTES(1)
#define LASTING_UNREACHABLE MINUTES(3)
/* A burst ends at a pause this long: after a recovery, if other messages went on, and in any case. */
#define PAUSE_AFTER_RECOVERY SECONDS(5)
#define PAUSE_AMID_OTHERS MINUTES(1)
#define LONGEST_PAUSE MINUTES(15)
#define LONGEST_PAUSE_IN_CHURN MINUTES(2)
/* It has stopped if the log goes on without it for this long, and for twice its own longest pause. */
#define QUIET SECONDS(30)
#define QUIET_AFTER_RETRIES SECONDS(10)
/* How long a change of leader or controller takes to reach every node. */
#define SPREADING SECONDS(5)

enum {
    MOST_DROPPED = 8,
    RETRIES = 5,
    EXCERPT_SHARE = 4, /* a log in which one message in so many shows a cause was cut out for it */
};

void cause_counts_init(CauseCounts *all_counts, const char *path)
{
    *all_counts = (CauseCounts){
        .epoch = UNKNOWN, .elected_at = UNKNOWN, .file = {.path = path, .first = UNKNOWN, .last = UNKNOWN}};
    timekeeper_init(&all_counts->timekeeper);
}

void cause_counts_continue(CauseCounts *all_counts, CauseCounts *earlier)
{
    FileTotals own = all_counts->file;
    *all_counts = *earlier;
    all_counts->file = own;
    memset(earlier->counts, 0, sizeof earlier->counts);
}

void cause_counts_free(CauseCounts *all_counts)
{
    buf_free(&all_counts->file.unexplained.text);
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; i < all_counts->counts[cause]; i++) {
            arena_free(&all_counts->of_cause[cause][i]->arena);
            free(all_counts->of_cause[cause][i]);
        }
}

static void forget(CauseCount *counted)
{
    arena_free(&counted->arena);
    *counted = (CauseCount){.cause = counted->cause,
                            .weight = counted->weight,
                            .follower = counted->follower,
                            .leader = counted->leader,
                            .first = UNKNOWN,
                            .last = UNKNOWN,
                            .time = UNKNOWN};
}

static CauseCount *look_up(const CauseCounts *all_counts, const CauseCount *key)
{
    for (size_t i = 0; i < all_counts->counts[key->cause]; i++) {
        CauseCount *counted = all_counts->of_cause[key->cause][i];
        if (counted->weight == key->weight && counted->follower == key->follower &&
            counted->leader == key->leader)
            return counted;
    }
    return NULL;
}

static CauseCount *find_or_add(CauseCounts *all_counts, CauseId cause, Weight weight, const Nodes *nodes)
{
    CauseCount key = {.cause = cause, .weight = weight, .follower = nodes->follower, .leader = nodes->leader};
    CauseCount *counted = look_up(all_counts, &key);
    if (!counted && all_counts->counts[cause] >= MOST_COUNTS_OF_A_CAUSE) {
        key.follower = key.leader = NO_NODE;
        counted = look_up(all_counts, &key);
    }
    if (counted)
        return counted;
    counted = xcalloc(1, sizeof *counted);
    *counted = key;
    forget(counted);
    all_counts->of_cause[cause][all_counts->counts[cause]++] = counted;
    return counted;
}

static bool is_stamped_by_logger(const LogMessage *message)
{
    return message->time != UNKNOWN && (message->form & (FORM_LEVELLED | FORM_COLLECTED)) == FORM_LEVELLED;
}

static void place_counts(CauseCounts *all_counts, uint32_t source)
{
    all_counts->any_unplaced = false;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; i < all_counts->counts[cause]; i++) {
            CauseCount *counted = all_counts->of_cause[cause][i];
            if (counted->unplaced && counted->source == source) {
                counted->moment = all_counts->timekeeper.now;
                counted->unplaced = false;
            }
            all_counts->any_unplaced |= counted->unplaced;
        }
}

static void keep_time(CauseCounts *all_counts, const LogMessage *message)
{
    if (!timekeeper_take(&all_counts->timekeeper, message))
        return;
    FileTotals *file = &all_counts->file;
    int64_t time = message->time;
    bool first = file->first == UNKNOWN || (!stamp_has_year(file->first) && stamp_has_year(time));
    file->first = first ? time : MIN_OF(file->first, time);
    file->last = MAX_OF(file->last, time);
    if (all_counts->any_unplaced && is_stamped_by_logger(message))
        place_counts(all_counts, message->source);
}

static void note_position(CauseCounts *all_counts, CauseCount *counted, const LogMessage *message)
{
    counted->source = message->source;
    counted->moment = all_counts->timekeeper.now;
    counted->unplaced = !is_stamped_by_logger(message);
    all_counts->any_unplaced |= counted->unplaced;
}

static bool ends_burst(const CauseCounts *all_counts, const CauseCount *counted, int64_t pause)
{
    if (counted->weight == REPEATS)
        return pause > (counted->cause == CAUSE_ELECTION_CHURN ? LONGEST_PAUSE_IN_CHURN : LONGEST_PAUSE);
    bool amid_others = all_counts->messages > counted->last_message + 1;
    bool elected = counted->resolved && counted->cause == CAUSE_ELECTION_CHURN;
    return elected || pause > LONGEST_PAUSE || (amid_others && pause > PAUSE_AMID_OTHERS) ||
           (counted->resolved && pause > PAUSE_AFTER_RECOVERY);
}

static void count_in_time(const CauseCounts *all_counts, CauseCount *counted)
{
    int64_t now = all_counts->timekeeper.now.time;
    int64_t pause = now == UNKNOWN || counted->time == UNKNOWN ? 0 : llabs(now - counted->time);
    if (counted->count > 0 && ends_burst(all_counts, counted, pause)) {
        if (!counted->proven)
            forget(counted);
        counted->burst_count = counted->longest_pause = 0;
        FOR_EACH (CountedPartition, partition, counted->partitions)
            partition->in_burst = 0;
    } else {
        counted->longest_pause = MAX_OF(counted->longest_pause, pause);
    }
    if (counted->burst_count++ == 0 || counted->burst_first == UNKNOWN)
        counted->burst_first = now;
    if (now != UNKNOWN) {
        counted->first = counted->first == UNKNOWN ? now : MIN_OF(counted->first, now);
        counted->last = MAX_OF(counted->last, now);
    }
    counted->time = now;
    counted->count++;
    counted->last_message = all_counts->messages;
    bool spreading = counted->cause == CAUSE_CONTROLLER_UNREACHABLE && now != UNKNOWN &&
                     all_counts->elected_at != UNKNOWN && llabs(now - all_counts->elected_at) < SPREADING;
    counted->resolved = spreading;
}

static void add_node(CauseCount *counted, int32_t id)
{
    if (id != NO_NODE && counted->node_count < MOST_NODES &&
        !ids_contain((IdList){counted->nodes, counted->node_count}, id))
        counted->nodes[counted->node_count++] = id;
}

static CountedPartition *add_partition(CauseCount *counted, const char *name)
{
    FOR_EACH (CountedPartition, partition, counted->partitions)
        if (strcmp(partition->name, name) == 0)
            return partition;
    if (counted->partitions.count < MOST_PARTITIONS)
        return LIST_ADD(&counted->arena, counted->partitions,
                        (CountedPartition){arena_strdup(&counted->arena, name), 0});
    counted->more_partitions = true;
    return NULL;
}

/* Returns how many messages of the burst have named this one's first partition. */
static int add_partitions(CauseCount *counted, const char *text)
{
    char name[PARTITION_NAME_SIZE];
    int repeats = 0;
    const char *at = text;
    for (bool first = true; subjects_next_partition(text, &at, name); first = false) {
        CountedPartition *partition = add_partition(counted, name);
        if (!partition)
            break;
        if (first)
            repeats = ++partition->in_burst;
    }
    return repeats;
}

/* The first message stands for all, until one comes with an exception. */
static void keep_evidence(CauseCount *counted, const char *file, const LogMessage *message)
{
    if (counted->exception || (counted->evidence && !strchr(message->text, '\n')))
        return;
    const char *exception = subjects_exception(message->text);
    if (counted->evidence && !exception)
        return;
    counted->evidence = quote_in(&counted->arena, message->text);
    counted->exception = exception ? quote_in(&counted->arena, exception) : NULL;
    counted->file = file;
    counted->line = message->line;
}

static bool is_proven(const CauseCount *counted, int repeats)
{
    bool unreachable = counted->cause == CAUSE_CONNECTION || counted->cause == CAUSE_CONTROLLER_UNREACHABLE ||
                       counted->cause == CAUSE_ELECTION_CHURN;
    switch (counted->weight) {
    case CERTAIN:
        return true;
    case REPEATS:
        return (counted->cause == CAUSE_ELECTION_CHURN ? counted->burst_count : repeats) >= counted->least;
    case PASSING:
        return counted->burst_first != UNKNOWN && counted->burst_count >= MAX_OF(counted->least, 3) &&
               llabs(counted->time - counted->burst_first) >= (unreachable ? LASTING_UNREACHABLE : LASTING);
    default:
        return false;
    }
}

static void count(CauseCounts *all_counts, const LogMessage *message, const Signature *signature,
                  const Nodes *nodes)
{
    CauseId cause = signature->cause;
    if (cause == CAUSE_CONNECTION && nodes->quorum)
        cause = CAUSE_CONTROLLER_UNREACHABLE;
    CauseCount *counted = find_or_add(all_counts, cause, signature->weight, nodes);
    count_in_time(all_counts, counted);
    note_position(all_counts, counted, message);
    all_counts->file.matched = true;
    int least = MAX_OF(signature->least, 1);
    counted->least = counted->least ? MIN_OF(counted->least, least) : least;
    counted->quorum |= nodes->quorum;
    add_node(counted, nodes->follower);
    add_node(counted, nodes->leader);
    add_node(counted, nodes->writer);
    add_node(counted, nodes->peer);
    keep_evidence(counted, all_counts->file.path, message);
    int repeats = counted->more_partitions && counted->proven ? 0 : add_partitions(counted, message->text);
    counted->proven |= is_proven(counted, repeats);
}

static void keep_context(CauseCounts *all_counts, const char *text)
{
    FetchContext *context = &all_counts->contexts[all_counts->context_count % CONTEXTS_KEPT];
    const char *at = text;
    if (!subjects_next_partition(text, &at, context->partition))
        return;
    Nodes nodes = subjects_nodes(text);
    context->follower = nodes.follower;
    context->leader = nodes.leader;
    all_counts->context_count++;
}

static void commands_context(const CauseCounts *all_counts, const char *text, Nodes *nodes)
{
    char name[PARTITION_NAME_SIZE];
    const char *at = text;
    if (!subjects_next_partition(text, &at, name))
        return;
    for (size_t back = 1; back <= MIN_OF(all_counts->context_count, (size_t)CONTEXTS_KEPT); back++) {
        const FetchContext *context =
            &all_counts->contexts[(all_counts->context_count - back) % CONTEXTS_KEPT];
        if (strcmp(context->partition, name) == 0) {
            nodes->follower = context->follower;
            nodes->leader = context->leader;
            return;
        }
    }
}

static void take_fault(CauseCounts *all_counts, const LogMessage *message, const Signature *signature)
{
    CauseId cause = signature->cause;
    /* At DEBUG a healthy node logs every closed socket. But a fetcher has no other level for these two. */
    if (message->debug && cause != CAUSE_NOT_LEADER && cause != CAUSE_FENCED_EPOCH)
        return;
    Nodes nodes = subjects_nodes(message->text);
    if (nodes.leader == NO_NODE && (cause == CAUSE_ISR_FLAPPING || cause == CAUSE_NOT_ENOUGH_REPLICAS))
        nodes.leader = nodes.writer;
    if (nodes.leader == NO_NODE && cause == CAUSE_TRUNCATION)
        commands_context(all_counts, message->text, &nodes);

    int32_t dropped[MOST_DROPPED];
    size_t dropped_count =
        cause == CAUSE_ISR_FLAPPING ? subjects_dropped(message->text, dropped, MOST_DROPPED) : 0;
    for (size_t i = 0; i < dropped_count; i++) {
        nodes.follower = dropped[i];
        count(all_counts, message, signature, &nodes);
    }
    if (dropped_count == 0)
        count(all_counts, message, signature, &nodes);
}

/* A broker replaces fetchers all day, and only that of a failing partition is a recovery for it. */
static bool is_about_others(const CauseCount *counted, const LogMessage *message)
{
    const char *list = strstr(message->text, " for partitions ");
    if (!list || message->length >= LONGEST_PART || counted->cause == CAUSE_CONNECTION ||
        counted->partitions.count == 0 || counted->more_partitions)
        return false;
    FOR_EACH (const CountedPartition, partition, counted->partitions)
        if (subjects_names(list, partition->name))
            return false;
    return true;
}

static void resolve(CauseCounts *all_counts, uint32_t causes, const LogMessage *message)
{
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; (causes & CAUSE_BIT(cause)) && i < all_counts->counts[cause]; i++) {
            CauseCount *counted = all_counts->of_cause[cause][i];
            counted->resolved = counted->resolved ||
                                (counted->source == message->source && !is_about_others(counted, message));
        }
}

/* False if the epoch is no new one: a node that has lost the leader keeps going back to it. */
static bool note_election(CauseCounts *all_counts, const char *text)
{
    int32_t epoch = subjects_epoch(text);
    if (epoch != UNKNOWN && epoch == all_counts->epoch)
        return false;
    all_counts->epoch = epoch;
    all_counts->elected_at = all_counts->timekeeper.now.time;
    return true;
}

static void keep_unexplained(Unexplained *kept, const LogMessage *message)
{
    bool thrown = memchr(message->text, '\n', message->length) != NULL;
    kept->count++;
    if (kept->thrown && !thrown)
        return;
    kept->thrown = thrown;
    kept->line = message->line;
    buf_clear(&kept->text);
    buf_append(&kept->text, message->text, message->length);
}

void cause_counts_take(void *context, const LogMessage *message)
{
    CauseCounts *all_counts = context;
    all_counts->messages += 1 + message->passed_over;
    keep_time(all_counts, message);
    Match match = match_signatures(message->text, message->length);
    bool elected =
        match.deepest && match.deepest->cause == CAUSE_ELECTION_CHURN && match.deepest->weight == REPEATS;
    if (elected && !note_election(all_counts, message->text))
        match = (Match){.resolves = CAUSE_BIT(CAUSE_ELECTION_CHURN)};
    if (match.context)
        keep_context(all_counts, message->text);
    if (match.resolves)
        resolve(all_counts, match.resolves, message);
    if (match.deepest)
        take_fault(all_counts, message, match.deepest);
    else if (message->error || (match.unexplained && !message->debug))
        keep_unexplained(&all_counts->file.unexplained, message);
    if (match.log_dir && match.deepest && match.deepest->cause != CAUSE_LOG_DIR_OFFLINE)
        take_fault(all_counts, message, match.log_dir);
}

int64_t cause_count_quiet_for(const CauseCount *counted, const CauseCounts *log)
{
    return timekeeper_since(&log->timekeeper, counted->moment, counted->last);
}

bool cause_count_has_stopped(const CauseCount *counted, const CauseCounts *log)
{
    if (counted->weight == STICKS)
        return counted->resolved;
    int64_t quiet = cause_count_quiet_for(counted, log);
    if (quiet == UNKNOWN)
        return counted->weight == PASSING && counted->resolved;
    bool retried = counted->weight == PASSING && counted->burst_count >= RETRIES;
    return quiet > MAX_OF(retried ? QUIET_AFTER_RETRIES : QUIET, 2 * counted->longest_pause);
}

/* Each new topic and each change of leader brings a few of these, and nothing logs their end. */
static bool may_be_spreading(const CauseCount *counted, const CauseCounts *log)
{
    bool stale_metadata = counted->cause == CAUSE_UNKNOWN_TOPIC || counted->cause == CAUSE_NOT_LEADER ||
                          counted->cause == CAUSE_FENCED_EPOCH || counted->cause == CAUSE_TOPIC_ID_MISMATCH;
    return stale_metadata && counted->weight == PASSING && counted->last != UNKNOWN &&
           counted->last - counted->first < SPREADING && counted->count * EXCERPT_SHARE < log->messages;
}

bool cause_count_is_fault(const CauseCount *counted, const CauseCounts *log)
{
    if (counted->proven || counted->weight == REPEATS)
        return counted->proven;
    return counted->burst_count >= counted->least && !counted->resolved &&
           !cause_count_has_stopped(counted, log) && !may_be_spreading(counted, log);
}
