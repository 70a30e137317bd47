/* What a rewind leaves in the journal before it replaces a commit. */
#include "unit.h"

#include "actions/executors/executors.h"
#include "actions/runner/job.h"
#include "model/start_risks.h"
#include "support/drafting.h"
#include "support/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define ELECTED "brokers 2; topic t; p 0 replicas=1,2 leader=2 isr=2 epoch=2 hwm=1300;"

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static struct {
    size_t groups;
    int64_t lost_at_least;
    bool complete;
} journaled; /* by the latest rewind */

/* What the start of broker 1 would erase once the group's commit is gone: from which offset, or 0 if nothing.
 */
static int64_t erased_after_rewind(const char *cluster)
{
    char folder[] = "/tmp/kmedic-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const Draft *drafted = draft(cluster, "rewind-group --group g");
    assert_drafted(drafted);
    Settings settings = {.state_dir = folder};
    Job job;
    job_open(&job, &settings, drafted->plan, NULL, (RunListener){0});
    job.snapshot = fixture(cluster);
    RowTask *task = LIST_ADD(&job.arena, job.tasks,
                             (RowTask){.row = drafted->plan->rows.items,
                                       .record = &(RowRecord){0},
                                       .partition = snapshot_partition(job.snapshot, "t", 0),
                                       .commit = 1400});
    task->judgement = offset_commit_executor.judge(&job, task);
    assert_int_equal(task->judgement.next, NEXT_SEND);
    offset_commit_executor.attend(&job);
    TruncationEntries truncations = job_last_truncations(&job);
    assert_false(job.halted);
    FOR_EACH (const TruncationEntry, record, truncations) {
        journaled.groups = record->truncation.groups.count;
        journaled.lost_at_least = record->lost_at_least;
        journaled.complete = record->groups_complete;
    }

    Snapshot *later = fixture(ELECTED);
    journal_state_fill(job.journalled, later);
    LogsAtRisk erased = start_risks(&job.arena, later, IDS(1)).at_risk;
    int64_t offset = erased.count ? erased.items[0].offset : 0;
    snapshot_release(later);
    job_close(&job);
    assert_int_equal(nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS), 0);
    return offset;
}

TEST(a_start_stays_unsafe_after_the_rewind)
{
    assert_int_equal(erased_after_rewind(
                         ELECTED "group g; commit t 0 offset=1400 epoch=0 start=0 end=1300 epoch_end=1000"),
                     1000);
    assert_int_equal(erased_after_rewind(ELECTED "group g; commit t 0 offset=1400 start=0 end=1300"),
                     UNKNOWN);
}

#define PAST ELECTED "group g; commit t 0 offset=1400 epoch=0 start=0 end=1300 epoch_end=1000;"

TEST(the_cut_has_every_group_that_is_past_it)
{
    erased_after_rewind(PAST "group noepoch; commit t 0 offset=1500 start=0 end=1300;"
                             "group behind; commit t 0 offset=900 start=0 end=1300");
    assert_int_equal(journaled.groups, 2);
    assert_int_equal(journaled.lost_at_least, 500);
    assert_true(journaled.complete);

    erased_after_rewind(PAST "group doubtful; commit t 0 offset=1200 start=0 end=1300");
    assert_int_equal(journaled.groups, 1);
    assert_false(journaled.complete);
}

TEST(no_cut_is_journalled_if_every_replica_is_in_sync)
{
    assert_int_equal(
        erased_after_rewind(
            "brokers 1,2; topic t; p 0 replicas=1,2; group g; commit t 0 offset=1400 start=0 end=1300"),
        0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_stays_unsafe_after_the_rewind),
        cmocka_unit_test(the_cut_has_every_group_that_is_past_it),
        cmocka_unit_test(no_cut_is_journalled_if_every_replica_is_in_sync),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
