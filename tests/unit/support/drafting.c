#include "drafting.h"

#include "base/text.h"
#include "fixture.h"

#include <string.h>

static Draft last;
static Arena last_arena;

static bool read_arguments(Intent *intent, char *rest, Error *error)
{
    StringList words = {0};
    while (rest)
        LIST_ADD(&last_arena, words, strsep(&rest, " "));
    return intent_set_words(intent, words, error);
}

static void make(const Snapshot *snapshot, const char *command)
{
    plan_free(last.plan);
    plan_free(last.refused);
    arena_free(&last_arena);
    last = (Draft){.text = ""};

    char *rest = arena_strdup(&last_arena, command);
    Intent intent;
    intent_init(&intent, action_find(strsep(&rest, " ")));
    if (read_arguments(&intent, rest, &last.error))
        last.plan = action_draft_from(&intent, snapshot, &last.refused, &last.error);
    intent_free(&intent);
}

static const Draft *explained(void)
{
    if (last.plan || last.refused) {
        Doc doc = {.arena = &last_arena};
        plan_explain(last.plan ? last.plan : last.refused, 20, &doc);
        last.text = doc_text(&doc);
    }
    return &last;
}

const Draft *draft_on(const Snapshot *snapshot, const char *command)
{
    make(snapshot, command);
    return explained();
}

const Draft *draft(const char *cluster, const char *command)
{
    Snapshot *snapshot = fixture(cluster);
    make(snapshot, command);
    snapshot_release(snapshot);
    return explained();
}
