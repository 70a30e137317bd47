/* kafka-metadata-quorum describe. --status names the voters, and only --replication says how each is doing.
 */
#include "sources/paste/readers.h"

#include "base/json_read.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/health.h"

#include <string.h>

enum {
    SMALLEST_ROW = 6, /* words: the node, its log end, its lag, two times and its role */
};

/* "CONTROLLER://host:9093" */
static void read_endpoint(Paste *paste, const cJSON *member, QuorumNode *node)
{
    StringList endpoints = json_get_strings(&paste->arena, member, "endpoints");
    const char *address = endpoints.count ? strstr(endpoints.items[0], "://") : NULL;
    if (address)
        token_address(&paste->snapshot->arena, address + strlen("://"), &node->host, &node->port);
}

/* [1,2,3] before Kafka 3.9, and objects since. */
static bool read_members(Paste *paste, const char *text, bool voters)
{
    cJSON *json = json_parse(text, strlen(text), paste->source, NULL);
    Quorum *status = &paste->quorum.status, found = {0};
    const cJSON *member = NULL;
    bool whole = cJSON_IsArray(json);
    cJSON_ArrayForEach (member, json) {
        int64_t id = json_as_known(cJSON_IsObject(member) ? json_get(member, "id") : member);
        whole = whole && id >= 0 && id <= INT32_MAX;
        if (whole)
            read_endpoint(paste, member, LIST_ADD(&paste->arena, found.voters, quorum_node((int32_t)id)));
    }
    cJSON_Delete(json);
    if (whole)
        *(voters ? &status->voters : &status->observers) = found.voters;
    return whole;
}

static bool read_cluster_id(Paste *paste, const char *id)
{
    Snapshot *snapshot = paste->snapshot;
    if (!*id || strchr(id, ' '))
        return false;
    if (snapshot->cluster_id && !text_equal(snapshot->cluster_id, id))
        paste_gap(paste, "the text mixes two clusters, %s and %s", snapshot->cluster_id, id);
    snapshot->cluster_id = arena_strdup(&snapshot->arena, id);
    return true;
}

static bool read_id(const char *text, int32_t *id)
{
    int64_t number = 0;
    if (!parse_int(text, UNKNOWN, INT32_MAX, &number))
        return false;
    *id = (int32_t)number;
    return true;
}

static bool read_number(const char *text, int64_t *number)
{
    return parse_int(text, UNKNOWN, INT64_MAX, number);
}

static char *value_of(char *line, const char *key)
{
    char *at = strstr(line, key);
    return at && (at == line || at[-1] == ' ' || at[-1] == '"') ? token_trim(at + strlen(key)) : NULL;
}

static PasteReader read_status(Paste *paste, char *line)
{
    Quorum *status = &paste->quorum.status;
    const char *value = NULL;
    bool read = false;
    if ((value = value_of(line, "ClusterId:")))
        return read_cluster_id(paste, value) ? READ_NO_FACTS : READ_BROKEN;
    if ((value = value_of(line, "LeaderId:")))
        read = read_id(value, &status->leader);
    else if ((value = value_of(line, "LeaderEpoch:")))
        read = read_id(value, &status->epoch);
    else if ((value = value_of(line, "HighWatermark:")))
        read = read_number(value, &status->high_watermark);
    else if ((value = value_of(line, "MaxFollowerLag:")))
        read = read_number(value, &paste->quorum.largest_lag);
    else if ((value = value_of(line, "MaxFollowerLagTimeMs:")))
        read = read_number(value, &paste->quorum.largest_lag_time);
    else if ((value = value_of(line, "CurrentVoters:")))
        read = read_members(paste, value, true);
    else if ((value = value_of(line, "CurrentObservers:")))
        read = read_members(paste, value, false);
    else
        return READ_OTHER;
    paste->quorum.has_status = paste->quorum.has_status || read;
    return read ? READ_TAKEN : READ_BROKEN;
}

/* Takes "1798178309331", "22 ms ago" or "-1" from the end. A timestamp is made an age at the end. */
static bool pop_time(Paste *paste, LineWords *words, int64_t *time)
{
    bool is_age = words->count > 2 && text_equal(words->at[words->count - 1], "ago") &&
                  text_equal(words->at[words->count - 2], "ms");
    words->count -= is_age ? 2 : 0;
    if (words->count == 0 || !read_number(words->at[--words->count], time))
        return false;
    if (!is_age)
        paste->quorum.now = MAX_OF(paste->quorum.now, *time);
    return true;
}

/* From the end, since a prefix may stand before the node, and a directory id after it. */
static bool read_node(Paste *paste, LineWords words)
{
    Quorum *table = &paste->quorum.table;
    QuorumNode node = quorum_node(NO_NODE);
    const char *role = words.count >= SMALLEST_ROW ? words.at[--words.count] : "";
    bool leads = text_equal(role, "Leader"), votes = leads || text_equal(role, "Follower");
    if (!(votes || text_equal(role, "Observer")) || !pop_time(paste, &words, &node.caught_up_age) ||
        !pop_time(paste, &words, &node.fetch_age) || words.count < 3 ||
        !parse_int(words.at[--words.count], INT64_MIN, INT64_MAX, &node.lag) ||
        !read_number(words.at[--words.count], &node.log_end))
        return false;
    words.count -= words.count > 1 && uuid_parse(words.at[words.count - 1], &node.directory);
    if (!read_id(words.at[words.count - 1], &node.id) || node.id < 0)
        return false;

    /* For a node that never fetched, the tool subtracts -1 from the leader's end. */
    node.lag = node.log_end == UNKNOWN ? UNKNOWN : MAX_OF(node.lag, 0);
    table->leader = leads ? node.id : table->leader;
    if (votes)
        LIST_ADD(&paste->arena, table->voters, node);
    else
        LIST_ADD(&paste->arena, table->observers, node);
    return true;
}

static size_t count_numbers(const char *line)
{
    size_t count = 0;
    for (size_t length; *line; line += length + strspn(line + length, " ")) {
        length = strcspn(line, " ");
        count += strspn(line, "-0123456789") == length;
    }
    return count;
}

/* A row whose role is cut or changed still counts, or its voter would go unmissed. */
static bool is_node_row(const Paste *paste, const char *line)
{
    bool has_role = strstr(line, " Leader") || strstr(line, " Follower") || strstr(line, " Observer");
    bool numbered = *line >= '0' && *line <= '9' && line[strspn(line, "0123456789")] == ' ';
    return numbered ? has_role || paste->at_end || count_numbers(line) >= SMALLEST_ROW - 1
                    : has_role && strstr(line, "  ") && !strstr(line, ": ");
}

PasteReader quorum_text_read(Paste *paste, char *line)
{
    if (strstr(line, "NodeId") && strstr(line, "LogEndOffset")) {
        paste->quorum.table = (Quorum){.leader = NO_NODE};
        paste->quorum.now = 0;
        paste->quorum.has_table = true;
        paste->quorum.table_broken = false;
        return READ_NO_FACTS;
    }
    PasteReader reading = read_status(paste, line);
    if (reading != READ_OTHER || !paste->quorum.has_table || !is_node_row(paste, line))
        return reading;
    if (read_node(paste, token_words(line)))
        return READ_TAKEN;
    paste->quorum.table_broken = true;
    return READ_BROKEN;
}

static int64_t age_of(const Paste *paste, int64_t time)
{
    return time == UNKNOWN || paste->quorum.now <= 0 ? time : MAX_OF(paste->quorum.now - time, 0);
}

static void make_ages(const Paste *paste, QuorumNode *node)
{
    node->fetch_age = age_of(paste, node->fetch_age);
    node->caught_up_age = age_of(paste, node->caught_up_age);
}

/* Adds the status to the table. False if the status names a voter that has no row. */
static bool merge(Paste *paste, Quorum *table)
{
    const Quorum *status = &paste->quorum.status;
    bool whole = true;
    FOR_EACH (QuorumNode, node, table->voters)
        make_ages(paste, node);
    FOR_EACH (QuorumNode, node, table->observers)
        make_ages(paste, node);
    FOR_EACH (const QuorumNode, named, status->voters) {
        QuorumNode *node = (QuorumNode *)quorum_voter(table, named->id);
        whole = whole && node;
        node = node ? node : LIST_ADD(&paste->arena, table->voters, *named);
        node->host = named->host;
        node->port = named->port;
    }
    /* Under another leader, the epoch is of another moment. */
    bool same_term = status->leader == table->leader;
    table->epoch = same_term ? status->epoch : UNKNOWN;
    table->high_watermark = same_term ? status->high_watermark : UNKNOWN;
    return whole;
}

/* Observers come last. With none of them, a broker that leads and has no row shows that the end is cut. */
static bool lacks_its_end(const Paste *paste, const Quorum *table)
{
    if (table->observers.count > 0 || paste->quorum.status.voters.count > 0 || table->voters.count > MOST_IDS)
        return false;
    FOR_EACH (const PastedRow, row, paste->rows)
        if (row->index != UNKNOWN && row->leader != NO_NODE && !quorum_voter(table, row->leader))
            return true;
    return false;
}

static const char *what_status_lacks(Paste *paste)
{
    Arena *arena = &paste->snapshot->arena;
    int64_t lag = paste->quorum.largest_lag, time = paste->quorum.largest_lag_time;
    if (lag <= 0)
        return "--status does not show each voter; add the output of describe --replication";
    return arena_printf(arena, "a voter is %s behind, and %s; the output of describe --replication names it",
                        fmt_counted(lag, "record").text,
                        time == UNKNOWN
                            ? "has never caught up with this leader"
                            : arena_printf(arena, "last caught up %s ago", fmt_duration(time).text));
}

void quorum_text_finish(Paste *paste)
{
    Snapshot *snapshot = paste->snapshot;
    Quorum *quorum = &paste->quorum.table;
    bool has_rows = quorum->voters.count + quorum->observers.count > 0;
    if (!has_rows && !paste->quorum.has_status)
        return;
    const char *error = NULL;
    if (has_rows) {
        quorum->described = merge(paste, quorum) && quorum->leader != NO_NODE &&
                            !paste->quorum.table_broken && !lacks_its_end(paste, quorum);
        error = quorum->described ? NULL : "the table of describe --replication is not whole";
    } else {
        quorum = &paste->quorum.status;
        error = what_status_lacks(paste);
    }
    quorum_merge_directories(quorum);
    snapshot->mode = MODE_KRAFT;
    snapshot->quorum = quorum_clone(&snapshot->arena, quorum);
    snapshot->parts[PART_QUORUM] = (PartState){snapshot->at, error};
}
