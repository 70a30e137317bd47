/* From the tallies of several logs to one digest. */
#include "base/clock.h"
#include "base/text.h"
#include "logs/quote.h"
#include "logs/reader.h"

/* A cause that stopped this long before the present trouble began is unlikely to be its root. */
#define UNRELATED MINUTES(15)

static const char *shown_path(Arena *arena, const char *path)
{
    return text_equal(path, "-") ? "standard input" : arena_strdup(arena, path);
}

static const char *runbook_for(const Tally *tally)
{
    CauseId cause = tally->cause;
    bool fetching = tally->leader != NO_NODE;
    if (fetching && (cause == CAUSE_FENCED_EPOCH || cause == CAUSE_LOG_DIR_OFFLINE))
        return "replica-fetcher";
    if (!fetching && cause == CAUSE_CONNECTION)
        return "broker-loss";
    if (tally->quorum && (cause == CAUSE_TLS || cause == CAUSE_SASL))
        return "quorum-epoch";
    return cause_table[cause].runbook;
}

/* Whether the tally could be about the same nodes as the finding, and says less about them. */
static bool belongs_to(const Tally *tally, const LogFinding *finding)
{
    if (finding->cause != &cause_table[tally->cause])
        return false;
    if (tally->leader == finding->leader)
        return tally->follower == finding->follower || tally->follower == NO_NODE;
    return tally->leader == NO_NODE && tally->partitions.count == 1 &&
           strings_contain(&finding->partitions, tally->partitions.items[0].name);
}

static LogFinding *finding_for(LogDigest *digest, const Tally *tally)
{
    const Cause *cause = &cause_table[tally->cause];
    FOR_EACH (LogFinding, finding, digest->findings)
        if (belongs_to(tally, finding))
            return finding;
    Arena *arena = &digest->arena;
    LogFinding finding = {
        .cause = cause,
        .runbook = runbook_for(tally),
        .first = UNKNOWN,
        .last = UNKNOWN,
        .quiet_for = UNKNOWN,
        .stopped = true,
        .follower = tally->follower,
        .leader = tally->leader,
        .exception = arena_strdup(arena, tally->exception),
        .evidence = arena_strdup(arena, tally->evidence),
        .file = shown_path(arena, tally->file),
        .line = tally->line,
    };
    return LIST_ADD(arena, digest->findings, finding);
}

static void add_tally(LogDigest *digest, const Tally *tally, const Tallies *log)
{
    Arena *arena = &digest->arena;
    LogFinding *finding = finding_for(digest, tally);
    finding->count += tally->count;
    finding->stopped &= tally_has_stopped(tally, log);
    if (tally->first != UNKNOWN && (finding->first == UNKNOWN || tally->first < finding->first))
        finding->first = tally->first;
    finding->last = MAX_OF(finding->last, tally->last);
    int64_t quiet = tally_quiet_for(tally, log);
    if (quiet != UNKNOWN && (finding->quiet_for == UNKNOWN || quiet < finding->quiet_for))
        finding->quiet_for = quiet;
    IdList nodes = {tally->nodes, tally->node_count};
    finding->brokers = ids_sorted(arena, ids_union(arena, finding->brokers, nodes));
    finding->more_partitions |= tally->more_partitions;
    FOR_EACH (const TalliedPartition, partition, tally->partitions) {
        if (strings_contain(&finding->partitions, partition->name))
            continue;
        if (finding->partitions.count < MOST_PARTITIONS)
            LIST_ADD(arena, finding->partitions, arena_strdup(arena, partition->name));
        else
            finding->more_partitions = true;
    }
}

/* Those that name the most come first, so that the others can join them. */
static void add_tallies(LogDigest *digest, const Tallies *tallies)
{
    for (int unnamed = 0; unnamed <= 2; unnamed++)
        for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
            for (size_t i = 0; i < tallies->counts[cause]; i++) {
                const Tally *tally = tallies->of_cause[cause][i];
                if ((tally->follower == NO_NODE) + (tally->leader == NO_NODE) == unnamed &&
                    tally_is_fault(tally, tallies))
                    add_tally(digest, tally, tallies);
            }
}

static OtherErrors other_errors_of(Arena *arena, const Unexplained *kept)
{
    if (kept->count == 0)
        return (OtherErrors){0};
    const char *text = buf_text(&kept->text), *exception = subjects_exception(text);
    return (OtherErrors){kept->count, kept->line, quote_in(arena, text),
                         exception ? quote_in(arena, exception) : NULL};
}

static LogState state_of(const LogReader *reader)
{
    const Gatherer *gatherer = &reader->gatherer;
    if (reader->problem.status != STATUS_DONE && !gatherer->saw_text)
        return LOG_UNREADABLE;
    if (reader->problem.status == STATUS_DONE && !reader->at_end)
        return LOG_READING;
    if (!gatherer->saw_text)
        return LOG_EMPTY;
    const FileTotals *totals = &reader->tallies.file;
    return gatherer->saw_log || totals->matched || totals->unexplained.count > 0 ? LOG_READ
                                                                                 : LOG_UNRECOGNISED;
}

static void add_gaps(LogDigest *digest, const LogReader *reader, const LogFile *file)
{
    Arena *arena = &digest->arena;
    const char *path = file->path, *gap = NULL;
    if (file->state == LOG_UNREADABLE)
        gap = arena_printf(arena, "cannot read %s: %s", path, reader->problem.message);
    else if (reader->problem.status != STATUS_DONE)
        gap = arena_printf(arena, "cannot read the rest of %s: %s", path, reader->problem.message);
    else if (file->state == LOG_READING)
        gap = arena_printf(arena, "%s is still being read", path);
    else if (file->state == LOG_EMPTY)
        gap = arena_printf(arena, "%s is empty", path);
    else if (file->state == LOG_UNRECOGNISED)
        gap = arena_printf(arena, "no line of %s looks like a log's", path);
    if (gap)
        LIST_ADD(arena, digest->gaps, gap);

    int64_t cut = reader->cut_lines + (reader->input ? log_input_cut_lines(reader->input) : 0);
    if (cut > 0)
        LIST_ADD(arena, digest->gaps,
                 arena_printf(arena, "only the start was read of %s in %s",
                              fmt_counted(cut, "very long line").text, path));
}

static int compare_depth(const void *left, const void *right)
{
    const LogFinding *a = left, *b = right;
    if (a->cause != b->cause)
        return COMPARE(a->cause, b->cause);
    if (a->stopped != b->stopped)
        return COMPARE(a->stopped, b->stopped);
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return a->leader != b->leader ? COMPARE(a->leader, b->leader) : COMPARE(a->follower, b->follower);
}

static void rank(LogDigest *digest)
{
    LIST_SORT(digest->findings, compare_depth);
    int64_t began = UNKNOWN;
    FOR_EACH (const LogFinding, finding, digest->findings)
        if (!finding->stopped && finding->first != UNKNOWN && (began == UNKNOWN || finding->first < began))
            began = finding->first;
    if (began == UNKNOWN)
        return;
    size_t count = digest->findings.count, placed = 0;
    const LogFinding *sorted = arena_copy(&digest->arena, digest->findings.items, count, sizeof *sorted);
    for (int unrelated = 0; unrelated <= 1; unrelated++)
        for (size_t i = 0; i < count; i++)
            if ((sorted[i].stopped && sorted[i].last < began - UNRELATED) == unrelated)
                digest->findings.items[placed++] = sorted[i];
}

const LogDigest *log_readers_digest(LogReader *const *readers, size_t count)
{
    LogDigest *digest = log_digest_new();
    for (size_t i = 0; i < count; i++) {
        const LogReader *reader = readers[i];
        LogFile file = {
            .path = shown_path(&digest->arena, reader->path),
            .state = state_of(reader),
            .lines = reader->earlier_lines + reader->gatherer.lines,
            .first = reader->tallies.file.first,
            .last = reader->tallies.file.last,
            .other_errors = other_errors_of(&digest->arena, &reader->tallies.file.unexplained),
        };
        add_tallies(digest, &reader->tallies);
        LIST_ADD(&digest->arena, digest->files, file);
        add_gaps(digest, reader, &file);
    }
    rank(digest);
    return digest;
}
