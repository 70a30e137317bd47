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

void tallies_init(Tallies *tallies, const char *path)
{
    *tallies = (Tallies){
        .epoch = UNKNOWN, .elected_at = UNKNOWN, .file = {.path = path, .first = UNKNOWN, .last = UNKNOWN}};
    timekeeper_init(&tallies->timekeeper);
}

void tallies_continue(Tallies *tallies, Tallies *earlier)
{
    FileTotals own = tallies->file;
    *tallies = *earlier;
    tallies->file = own;
    memset(earlier->counts, 0, sizeof earlier->counts);
}

void tallies_free(Tallies *tallies)
{
    buf_free(&tallies->file.unexplained.text);
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; i < tallies->counts[cause]; i++) {
            arena_free(&tallies->of_cause[cause][i]->arena);
            free(tallies->of_cause[cause][i]);
        }
}

static void forget(Tally *tally)
{
    arena_free(&tally->arena);
    *tally = (Tally){.cause = tally->cause,
                     .weight = tally->weight,
                     .follower = tally->follower,
                     .leader = tally->leader,
                     .first = UNKNOWN,
                     .last = UNKNOWN,
                     .time = UNKNOWN};
}

static Tally *look_up(const Tallies *tallies, const Tally *key)
{
    for (size_t i = 0; i < tallies->counts[key->cause]; i++) {
        Tally *tally = tallies->of_cause[key->cause][i];
        if (tally->weight == key->weight && tally->follower == key->follower && tally->leader == key->leader)
            return tally;
    }
    return NULL;
}

static Tally *find_or_add(Tallies *tallies, CauseId cause, Weight weight, const Nodes *nodes)
{
    Tally key = {.cause = cause, .weight = weight, .follower = nodes->follower, .leader = nodes->leader};
    Tally *tally = look_up(tallies, &key);
    if (!tally && tallies->counts[cause] >= MOST_TALLIES_OF_A_CAUSE) {
        key.follower = key.leader = NO_NODE;
        tally = look_up(tallies, &key);
    }
    if (tally)
        return tally;
    tally = xcalloc(1, sizeof *tally);
    *tally = key;
    forget(tally);
    tallies->of_cause[cause][tallies->counts[cause]++] = tally;
    return tally;
}

static bool is_stamped_by_logger(const LogMessage *message)
{
    return message->time != UNKNOWN && (message->form & (FORM_LEVELLED | FORM_COLLECTED)) == FORM_LEVELLED;
}

static void place_tallies(Tallies *tallies, uint32_t source)
{
    tallies->any_unplaced = false;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; i < tallies->counts[cause]; i++) {
            Tally *tally = tallies->of_cause[cause][i];
            if (tally->unplaced && tally->source == source) {
                tally->moment = tallies->timekeeper.now;
                tally->unplaced = false;
            }
            tallies->any_unplaced |= tally->unplaced;
        }
}

static void keep_time(Tallies *tallies, const LogMessage *message)
{
    if (!timekeeper_take(&tallies->timekeeper, message))
        return;
    FileTotals *file = &tallies->file;
    int64_t time = message->time;
    bool first = file->first == UNKNOWN || (!stamp_has_year(file->first) && stamp_has_year(time));
    file->first = first ? time : MIN_OF(file->first, time);
    file->last = MAX_OF(file->last, time);
    if (tallies->any_unplaced && is_stamped_by_logger(message))
        place_tallies(tallies, message->source);
}

static void note_position(Tallies *tallies, Tally *tally, const LogMessage *message)
{
    tally->source = message->source;
    tally->moment = tallies->timekeeper.now;
    tally->unplaced = !is_stamped_by_logger(message);
    tallies->any_unplaced |= tally->unplaced;
}

static bool ends_burst(const Tallies *tallies, const Tally *tally, int64_t pause)
{
    if (tally->weight == REPEATS)
        return pause > (tally->cause == CAUSE_ELECTION_CHURN ? LONGEST_PAUSE_IN_CHURN : LONGEST_PAUSE);
    bool amid_others = tallies->messages > tally->last_message + 1;
    bool elected = tally->mended && tally->cause == CAUSE_ELECTION_CHURN;
    return elected || pause > LONGEST_PAUSE || (amid_others && pause > PAUSE_AMID_OTHERS) ||
           (tally->mended && pause > PAUSE_AFTER_RECOVERY);
}

static void count_in_time(const Tallies *tallies, Tally *tally)
{
    int64_t now = tallies->timekeeper.now.time;
    int64_t pause = now == UNKNOWN || tally->time == UNKNOWN ? 0 : llabs(now - tally->time);
    if (tally->count > 0 && ends_burst(tallies, tally, pause)) {
        if (!tally->proven)
            forget(tally);
        tally->burst_count = tally->longest_pause = 0;
        FOR_EACH (TalliedPartition, partition, tally->partitions)
            partition->in_burst = 0;
    } else {
        tally->longest_pause = MAX_OF(tally->longest_pause, pause);
    }
    if (tally->burst_count++ == 0 || tally->burst_first == UNKNOWN)
        tally->burst_first = now;
    if (now != UNKNOWN) {
        tally->first = tally->first == UNKNOWN ? now : MIN_OF(tally->first, now);
        tally->last = MAX_OF(tally->last, now);
    }
    tally->time = now;
    tally->count++;
    tally->last_message = tallies->messages;
    bool spreading = tally->cause == CAUSE_CONTROLLER_UNREACHABLE && now != UNKNOWN &&
                     tallies->elected_at != UNKNOWN && llabs(now - tallies->elected_at) < SPREADING;
    tally->mended = spreading;
}

static void add_node(Tally *tally, int32_t id)
{
    if (id != NO_NODE && tally->node_count < MOST_NODES &&
        !ids_contain((IdList){tally->nodes, tally->node_count}, id))
        tally->nodes[tally->node_count++] = id;
}

static TalliedPartition *add_partition(Tally *tally, const char *name)
{
    FOR_EACH (TalliedPartition, partition, tally->partitions)
        if (strcmp(partition->name, name) == 0)
            return partition;
    if (tally->partitions.count < MOST_PARTITIONS)
        return LIST_ADD(&tally->arena, tally->partitions,
                        (TalliedPartition){arena_strdup(&tally->arena, name), 0});
    tally->more_partitions = true;
    return NULL;
}

/* Returns how many messages of the burst have named this one's first partition. */
static int add_partitions(Tally *tally, const char *text)
{
    char name[PARTITION_NAME_SIZE];
    int repeats = 0;
    const char *at = text;
    for (bool first = true; subjects_next_partition(text, &at, name); first = false) {
        TalliedPartition *partition = add_partition(tally, name);
        if (!partition)
            break;
        if (first)
            repeats = ++partition->in_burst;
    }
    return repeats;
}

/* The first message stands for all, until one comes with an exception. */
static void keep_evidence(Tally *tally, const char *file, const LogMessage *message)
{
    if (tally->exception || (tally->evidence && !strchr(message->text, '\n')))
        return;
    const char *exception = subjects_exception(message->text);
    if (tally->evidence && !exception)
        return;
    tally->evidence = quote_in(&tally->arena, message->text);
    tally->exception = exception ? quote_in(&tally->arena, exception) : NULL;
    tally->file = file;
    tally->line = message->line;
}

static bool is_proven(const Tally *tally, int repeats)
{
    bool unreachable = tally->cause == CAUSE_CONNECTION || tally->cause == CAUSE_CONTROLLER_UNREACHABLE ||
                       tally->cause == CAUSE_ELECTION_CHURN;
    switch (tally->weight) {
    case CERTAIN:
        return true;
    case REPEATS:
        return (tally->cause == CAUSE_ELECTION_CHURN ? tally->burst_count : repeats) >= tally->least;
    case PASSING:
        return tally->burst_first != UNKNOWN && tally->burst_count >= MAX_OF(tally->least, 3) &&
               llabs(tally->time - tally->burst_first) >= (unreachable ? LASTING_UNREACHABLE : LASTING);
    default:
        return false;
    }
}

static void count(Tallies *tallies, const LogMessage *message, const Signature *signature, const Nodes *nodes)
{
    CauseId cause = signature->cause;
    if (cause == CAUSE_CONNECTION && nodes->quorum)
        cause = CAUSE_CONTROLLER_UNREACHABLE;
    Tally *tally = find_or_add(tallies, cause, signature->weight, nodes);
    count_in_time(tallies, tally);
    note_position(tallies, tally, message);
    tallies->file.matched = true;
    int least = MAX_OF(signature->least, 1);
    tally->least = tally->least ? MIN_OF(tally->least, least) : least;
    tally->quorum |= nodes->quorum;
    add_node(tally, nodes->follower);
    add_node(tally, nodes->leader);
    add_node(tally, nodes->writer);
    add_node(tally, nodes->peer);
    keep_evidence(tally, tallies->file.path, message);
    int repeats = tally->more_partitions && tally->proven ? 0 : add_partitions(tally, message->text);
    tally->proven |= is_proven(tally, repeats);
}

static void keep_context(Tallies *tallies, const char *text)
{
    FetchContext *context = &tallies->contexts[tallies->context_count % CONTEXTS_KEPT];
    const char *at = text;
    if (!subjects_next_partition(text, &at, context->partition))
        return;
    Nodes nodes = subjects_nodes(text);
    context->follower = nodes.follower;
    context->leader = nodes.leader;
    tallies->context_count++;
}

static void recall_context(const Tallies *tallies, const char *text, Nodes *nodes)
{
    char name[PARTITION_NAME_SIZE];
    const char *at = text;
    if (!subjects_next_partition(text, &at, name))
        return;
    for (size_t back = 1; back <= MIN_OF(tallies->context_count, (size_t)CONTEXTS_KEPT); back++) {
        const FetchContext *context = &tallies->contexts[(tallies->context_count - back) % CONTEXTS_KEPT];
        if (strcmp(context->partition, name) == 0) {
            nodes->follower = context->follower;
            nodes->leader = context->leader;
            return;
        }
    }
}

static void take_fault(Tallies *tallies, const LogMessage *message, const Signature *signature)
{
    CauseId cause = signature->cause;
    /* At DEBUG a healthy node logs every closed socket. But a fetcher has no other level for these two. */
    if (message->debug && cause != CAUSE_NOT_LEADER && cause != CAUSE_FENCED_EPOCH)
        return;
    Nodes nodes = subjects_nodes(message->text);
    if (nodes.leader == NO_NODE && (cause == CAUSE_ISR_FLAPPING || cause == CAUSE_NOT_ENOUGH_REPLICAS))
        nodes.leader = nodes.writer;
    if (nodes.leader == NO_NODE && cause == CAUSE_TRUNCATION)
        recall_context(tallies, message->text, &nodes);

    int32_t dropped[MOST_DROPPED];
    size_t dropped_count =
        cause == CAUSE_ISR_FLAPPING ? subjects_dropped(message->text, dropped, MOST_DROPPED) : 0;
    for (size_t i = 0; i < dropped_count; i++) {
        nodes.follower = dropped[i];
        count(tallies, message, signature, &nodes);
    }
    if (dropped_count == 0)
        count(tallies, message, signature, &nodes);
}

/* A broker replaces fetchers all day, and only that of a failing partition is a recovery for it. */
static bool is_about_others(const Tally *tally, const LogMessage *message)
{
    const char *list = strstr(message->text, " for partitions ");
    if (!list || message->length >= LONGEST_PART || tally->cause == CAUSE_CONNECTION ||
        tally->partitions.count == 0 || tally->more_partitions)
        return false;
    FOR_EACH (const TalliedPartition, partition, tally->partitions)
        if (subjects_names(list, partition->name))
            return false;
    return true;
}

static void mend(Tallies *tallies, uint32_t causes, const LogMessage *message)
{
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t i = 0; (causes & CAUSE_BIT(cause)) && i < tallies->counts[cause]; i++) {
            Tally *tally = tallies->of_cause[cause][i];
            tally->mended =
                tally->mended || (tally->source == message->source && !is_about_others(tally, message));
        }
}

/* False if the epoch is no new one: a node that has lost the leader keeps going back to it. */
static bool note_election(Tallies *tallies, const char *text)
{
    int32_t epoch = subjects_epoch(text);
    if (epoch != UNKNOWN && epoch == tallies->epoch)
        return false;
    tallies->epoch = epoch;
    tallies->elected_at = tallies->timekeeper.now.time;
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

void tallies_take(void *context, const LogMessage *message)
{
    Tallies *tallies = context;
    tallies->messages += 1 + message->passed_over;
    keep_time(tallies, message);
    Match match = match_signatures(message->text, message->length);
    bool elected =
        match.deepest && match.deepest->cause == CAUSE_ELECTION_CHURN && match.deepest->weight == REPEATS;
    if (elected && !note_election(tallies, message->text))
        match = (Match){.mends = CAUSE_BIT(CAUSE_ELECTION_CHURN)};
    if (match.context)
        keep_context(tallies, message->text);
    if (match.mends)
        mend(tallies, match.mends, message);
    if (match.deepest)
        take_fault(tallies, message, match.deepest);
    else if (message->error || (match.unexplained && !message->debug))
        keep_unexplained(&tallies->file.unexplained, message);
    if (match.log_dir && match.deepest && match.deepest->cause != CAUSE_LOG_DIR_OFFLINE)
        take_fault(tallies, message, match.log_dir);
}

int64_t tally_quiet_for(const Tally *tally, const Tallies *log)
{
    return timekeeper_since(&log->timekeeper, tally->moment, tally->last);
}

bool tally_has_stopped(const Tally *tally, const Tallies *log)
{
    if (tally->weight == STICKS)
        return tally->mended;
    int64_t quiet = tally_quiet_for(tally, log);
    if (quiet == UNKNOWN)
        return tally->weight == PASSING && tally->mended;
    bool retried = tally->weight == PASSING && tally->burst_count >= RETRIES;
    return quiet > MAX_OF(retried ? QUIET_AFTER_RETRIES : QUIET, 2 * tally->longest_pause);
}

/* Each new topic and each change of leader brings a few of these, and nothing logs their end. */
static bool may_be_spreading(const Tally *tally, const Tallies *log)
{
    bool stale_metadata = tally->cause == CAUSE_UNKNOWN_TOPIC || tally->cause == CAUSE_NOT_LEADER ||
                          tally->cause == CAUSE_FENCED_EPOCH || tally->cause == CAUSE_TOPIC_ID_MISMATCH;
    return stale_metadata && tally->weight == PASSING && tally->last != UNKNOWN &&
           tally->last - tally->first < SPREADING && tally->count * EXCERPT_SHARE < log->messages;
}

bool tally_is_fault(const Tally *tally, const Tallies *log)
{
    if (tally->proven || tally->weight == REPEATS)
        return tally->proven;
    return tally->burst_count >= tally->least && !tally->mended && !tally_has_stopped(tally, log) &&
           !may_be_spreading(tally, log);
}
