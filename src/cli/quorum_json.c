/* The `quorum` member of `status --json`. */
#include "cli/quorum_json.h"

#include "describe/quorum.h"

static void put_account(JsonWriter *json, const QuorumNode *node)
{
    json_put_string(json, "directory_id",
                    uuid_known(node->directory) ? uuid_format(node->directory).text : NULL);
    json_put_known(json, "log_end", node->log_end);
    json_put_known(json, "lag", node->lag);
    json_put_known(json, "last_fetch_ms", node->fetch_age);
    json_put_known(json, "last_caught_up_ms", node->caught_up_age);
    json_put_string(json, "headway", voter_progress_name(node_progress(node)));
}

static void put_voter(JsonWriter *json, const Quorum *quorum, const QuorumNode *voter)
{
    json_begin_object(json, NULL);
    json_put_int(json, "id", voter->id);
    if (voter->reach == REACH_UNKNOWN)
        json_put_null(json, "reachable");
    else
        json_put_bool(json, "reachable", voter->reach == REACH_YES);
    json_put_known(json, "epoch", voter->epoch);
    json_put_known(json, "leader", voter->leader);
    json_put_string(json, "state",
                    voter_has_new_disk(quorum, voter) ? "new-disk"
                                                      : voter_verdict_name(voter_verdict(quorum, voter)));
    put_account(json, voter);
    json_put_string(json, "problem", voter->error);
    json_end_object(json);
}

static void put_observer(JsonWriter *json, const Snapshot *snapshot, const QuorumNode *observer)
{
    json_begin_object(json, NULL);
    json_put_int(json, "id", observer->id);
    json_put_string(json, "state", node_label(snapshot, observer).word);
    put_account(json, observer);
    json_end_object(json);
}

static void put_term(JsonWriter *json, const EpochSpan *term)
{
    json_begin_object(json, NULL);
    json_put_known(json, "seen_at", term->at);
    json_put_known(json, "epoch", term->epoch);
    json_put_known(json, "leader", term->leader);
    json_end_object(json);
}

void quorum_json(JsonWriter *json, const Snapshot *snapshot)
{
    if (snapshot_lacks_quorum(snapshot)) {
        json_put_null(json, "quorum");
        return;
    }
    Arena arena = {0};
    const Quorum *quorum = &snapshot->quorum;
    QuorumVerdict verdict = quorum_verdict(&arena, snapshot);
    StringList spots = quorum_blind_spots(&arena, snapshot);
    json_begin_object(json, "quorum");
    json_put_string(json, "state", quorum_state_name(quorum_state(snapshot)));
    json_put_string(json, "verdict", condition_name(verdict.condition));
    json_put_string(json, "reason", verdict.reason);
    json_put_known(json, "leader", quorum->leader);
    json_put_known(json, "epoch", quorum->epoch);
    json_put_bool(json, "frozen", snapshot->frozen);
    json_put_strings(json, "missing", &spots);
    json_begin_array(json, "voters");
    FOR_EACH (const QuorumNode, voter, quorum->voters)
        put_voter(json, quorum, voter);
    json_end_array(json);
    json_begin_array(json, "observers");
    FOR_EACH (const QuorumNode, observer, quorum->observers)
        put_observer(json, snapshot, observer);
    json_end_array(json);
    json_begin_array(json, "history");
    FOR_EACH (const EpochSpan, term, quorum->terms)
        put_term(json, term);
    json_end_array(json);
    json_end_object(json);
    arena_free(&arena);
}
