#include "actions/recover/launch.h"

#include "actions/recover/progress.h"

static bool is_alone(const Settings *settings, const char *cluster_id, Error *error)
{
    Journal *journal = journal_open(settings->state_dir, cluster_id);
    bool locked = journal_is_locked(journal, RECOVERY_LOCK);
    journal_close(journal);
    return !locked || FAIL(error, STATUS_REFUSED, ANOTHER_RECOVERY);
}

bool recovery_launch(const Settings *settings, const RecoveryReview *review, const Confirmation *confirmation,
                     Error *error)
{
    if (!runner_may_change(settings, error) || !recovery_review_accepts(review, confirmation, error) ||
        !is_alone(settings, review->cluster_id, error))
        return false;
    const char *words[] = {"recover", "--apply", "--review=-"};
    JsonWriter json = {0};
    recovery_review_write(review, &json, NULL);
    bool started =
        runner_spawn(settings, review->cluster_id, NULL,
                     (StringList){.items = words, .count = COUNT_OF(words)}, confirmation, &json.out, error);
    buf_free(&json.out);
    return started;
}
