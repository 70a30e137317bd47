/* What a scan could and could not learn, beyond the partitions. */
#include "doctor/steps.h"

#include "base/text.h"
#include "sources/cluster/node_cache.h"

static const char *voter_fix(const QuorumNode *voter)
{
    if (voter->reach == REACH_NO)
        return "If the controller is running, a firewall blocks it from here; a tunnel with --address-map "
               "would reach it. That matters only when the quorum has no leader.";
    if (voter->reach == REACH_YES)
        return "A voter tells its own epoch only to a user with ClusterAction on the cluster.";
    return "If the controllers' listener has other security than the brokers', give it in "
           "--controller-config.";
}

void judge_controllers(Diagnosis *diagnosis, const Snapshot *snapshot)
{
    if (snapshot_lacks_quorum(snapshot)) {
        checked(diagnosis, LAYER_CONTROLLERS, RESULT_UNUSED, "the cluster runs on ZooKeeper");
        return;
    }
    IdList heard = {0}, unplaced = {0};
    const char *last_fix = NULL;
    FOR_EACH (const QuorumNode, voter, snapshot->quorum.voters) {
        if (!voter->host) {
            unplaced = ids_with(diagnosis->arena, unplaced, voter->id);
        } else if (!voter->error) {
            heard = ids_with(diagnosis->arena, heard, voter->id);
        } else {
            CheckResult *made =
                checked(diagnosis, LAYER_CONTROLLERS, RESULT_WARNING, "voter %d at %s: %s", voter->id,
                        address_label(diagnosis->arena, (Address){voter->host, voter->port}), voter->error);
            made->fix = text_equal(last_fix, voter_fix(voter)) ? NULL : voter_fix(voter);
            last_fix = voter_fix(voter);
        }
    }
    if (heard.count)
        checked(diagnosis, LAYER_CONTROLLERS, RESULT_OK, "%s answered", fmt_nodes("voter", heard).text);
    if (unplaced.count || !snapshot->quorum.voters.count)
        checked(diagnosis, LAYER_CONTROLLERS, RESULT_NOT_RUN, "the cluster does not say where %s",
                unplaced.count
                    ? arena_printf(diagnosis->arena, "to find %s", fmt_nodes("voter", unplaced).text)
                    : "its controllers are")
            ->fix = "Name them with --bootstrap-controller. A managed cluster hides its controllers.";
}

void judge_facts(Diagnosis *diagnosis, const Snapshot *snapshot)
{
    size_t before = diagnosis->checks.count;
    FOR_EACH (const char *, gap, snapshot->gaps)
        checked(diagnosis, LAYER_FACTS, RESULT_WARNING, "%s", *gap);
    for (Part part = 0; part < PART_COUNT; part++)
        if (snapshot->parts[part].error)
            checked(diagnosis, LAYER_FACTS, RESULT_WARNING, "%s: %s", part_name(part),
                    snapshot->parts[part].error);
    if (diagnosis->checks.count == before)
        checked(diagnosis, LAYER_FACTS, RESULT_OK,
                "%s, their configs, the reassignments, the disks and the quorum were read",
                fmt_counted((int64_t)snapshot->topics.count, "topic").text);
}
