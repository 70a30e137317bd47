/* The user's rights, and what kmedic cannot do for want of each. */
#include "doctor/steps.h"

#include "actions/runner/required_acls.h"
#include "base/clock.h"

static const struct {
    Operation operation;
    Realm realm;
    const char *shows; /* NULL if only actions need it */
} RIGHTS[] = {
    {OPERATION_DESCRIBE, ON_CLUSTER, "the quorum, moves, disks"},
    {OPERATION_DESCRIBE_CONFIGS, ON_CLUSTER, "the brokers' settings"},
    {OPERATION_CLUSTER_ACTION, ON_CLUSTER, "each voter's own epoch"},
    {OPERATION_ALTER, ON_CLUSTER, NULL},
    {OPERATION_ALTER_CONFIGS, ON_CLUSTER, NULL},
    {OPERATION_DESCRIBE, ON_TOPIC, "a complete view"},
    {OPERATION_DESCRIBE_CONFIGS, ON_TOPIC, "min ISR, throttles"},
    {OPERATION_READ, ON_TOPIC, "the test read after an election"},
    {OPERATION_ALTER_CONFIGS, ON_TOPIC, NULL},
    {OPERATION_DESCRIBE, ON_GROUP, "commits"},
    {OPERATION_READ, ON_GROUP, NULL},
};

static const char *use_of(Arena *arena, size_t row)
{
    Buf text = {0};
    if (RIGHTS[row].shows)
        buf_puts(&text, RIGHTS[row].shows);
    for (const Action *const *action = action_table; *action; action++)
        if (RIGHTS[row].operation != OPERATION_DESCRIBE &&
            action_needs(*action, RIGHTS[row].operation, RIGHTS[row].realm))
            buf_printf(&text, "%s%s", text.length ? ", " : "", (*action)->name);
    return buf_finish(&text, arena);
}

/* Each row's right over all names, followed for topics by the same on each topic in view. */
static RightList list_rights(Arena *arena, const Snapshot *snapshot)
{
    RightList rights = {0};
    for (size_t row = 0; row < COUNT_OF(RIGHTS); row++) {
        Right right = {RIGHTS[row].operation, RIGHTS[row].realm, NULL, RIGHT_UNKNOWN};
        LIST_ADD(arena, rights, right);
        for (size_t i = 0; right.realm == ON_TOPIC && i < snapshot->topics.count; i++) {
            right.name = snapshot->topics.items[i].name;
            LIST_ADD(arena, rights, right);
        }
    }
    return rights;
}

/* Takes one row's rights from `*next`. */
static Entitlement sum_up(const Right **next, const Snapshot *snapshot)
{
    Entitlement sum = {*(*next)++, UNKNOWN, UNKNOWN, NULL};
    if (sum.right.realm != ON_TOPIC)
        return sum;
    int64_t counts[RIGHT_LACKED + 1] = {0};
    for (size_t i = 0; i < snapshot->topics.count; i++)
        counts[(*next)++->standing]++;
    if (counts[RIGHT_LACKED])
        sum.right.standing = RIGHT_LACKED;
    if (!counts[RIGHT_UNKNOWN]) {
        sum.held_on = counts[RIGHT_HELD];
        sum.of = (int64_t)snapshot->topics.count;
    }
    return sum;
}

static void tell_of_lack(Diagnosis *diagnosis, const Entitlement *entitlement)
{
    Arena *arena = diagnosis->arena;
    const Right *right = &entitlement->right;
    const char *name = right_text(arena, right);
    if (entitlement->held_on > 0)
        name = arena_printf(arena, "%s (held on %s of %s in view)", name,
                            fmt_count(entitlement->held_on).text, fmt_count(entitlement->of).text);
    Remark *made =
        remark(diagnosis, LAYER_RIGHTS, RESULT_WARNING, "lacks %s, for %s", name, entitlement->use);
    made->command = arena_printf(arena, "%s %s", rights_grant_command(arena, diagnosis->settings),
                                 right_arguments(arena, right));
}

static void tell_together(Diagnosis *diagnosis, Standing standing, Result result, const char *lead)
{
    Buf names = {0};
    size_t count = 0;
    FOR_EACH (const Entitlement, entitlement, diagnosis->entitlements)
        if (entitlement->right.standing == standing)
            buf_printf(&names, "%s%s", count++ ? ", " : "",
                       right_text(diagnosis->arena, &entitlement->right));
    if (count)
        remark(diagnosis, LAYER_RIGHTS, result, "%s %s", lead,
               count == COUNT_OF(RIGHTS) ? "the rights that kmedic uses" : buf_text(&names));
    buf_free(&names);
}

void judge_rights(Diagnosis *diagnosis, Observer *observer, const Snapshot *snapshot)
{
    Arena *arena = diagnosis->arena;
    RightList rights = list_rights(arena, snapshot);
    rights_read(observer, snapshot, &rights, clock_monotonic() + diagnosis->settings->timeout / 2);
    const Right *next = rights.items;
    for (size_t row = 0; row < COUNT_OF(RIGHTS); row++) {
        Entitlement sum = sum_up(&next, snapshot);
        sum.use = use_of(arena, row);
        LIST_ADD(arena, diagnosis->entitlements, sum);
    }
    tell_together(diagnosis, RIGHT_HELD, RESULT_OK, "has");
    FOR_EACH (const Entitlement, entitlement, diagnosis->entitlements)
        if (entitlement->right.standing == RIGHT_LACKED)
            tell_of_lack(diagnosis, entitlement);
    tell_together(diagnosis, RIGHT_UNKNOWN, RESULT_NOT_RUN, "Kafka did not say whether this user has");
}
