#include "runbook/disks.h"

#include "base/format.h"
#include "base/text.h"

const DiskAnswerInfo disk_answer_table[DISKS_ANSWER_COUNT] = {
    [DISKS_UNDECIDED] = {.name = "undecided", .words = "no answer yet"},
    [DISKS_INTACT] = {"intact", "disks are intact", "Yes, with the same disks",
                      "the usual case; keeps the most records"},
    [DISKS_EMPTY] = {"empty", "disks are empty", "Yes, with empty disks",
                     "it must not lead before it has caught up"},
    [DISKS_LOST] = {"lost", "never coming back", "No, never", "its replicas move to other brokers"},
};

DiskAnswer disk_answer_named(const char *name)
{
    for (DiskAnswer answer = DISKS_INTACT; answer < DISKS_ANSWER_COUNT; answer++)
        if (text_equal(name, disk_answer_table[answer].name))
            return answer;
    return DISKS_UNDECIDED;
}

DiskAnswer disks_answer_of(const DiskDecisions *decisions, int32_t broker)
{
    for (DiskAnswer answer = DISKS_INTACT; answer < DISKS_ANSWER_COUNT; answer++)
        if (ids_contain(decisions->brokers[answer], broker))
            return answer;
    return DISKS_UNDECIDED;
}

bool disks_are_decided(const DiskDecisions *decisions)
{
    return decisions->brokers[DISKS_UNDECIDED].count == 0;
}

DiskAnswers disks_for_recovery(const DiskDecisions *decisions)
{
    return (DiskAnswers){.lost = decisions->brokers[DISKS_LOST], .empty = decisions->brokers[DISKS_EMPTY]};
}

DiskDecisions disks_from_options(Arena *arena, DiskAnswers answers, IdList dead)
{
    return (DiskDecisions){{
        [DISKS_INTACT] =
            ids_sorted(arena, ids_minus(arena, dead, ids_union(arena, answers.lost, answers.empty))),
        [DISKS_EMPTY] = ids_sorted(arena, answers.empty),
        [DISKS_LOST] = ids_sorted(arena, answers.lost),
    }};
}

const char *disks_question(Arena *arena, IdList brokers)
{
    return arena_printf(arena, "%s %s coming back?", brokers.count == 1 ? "Is" : "Are",
                        fmt_nodes("broker", brokers).text);
}

const char *disks_words(Arena *arena, const DiskDecisions *decisions)
{
    StringList parts = {0};
    for (DiskAnswer answer = DISKS_INTACT; answer < DISKS_ANSWER_COUNT; answer++)
        if (decisions->brokers[answer].count > 0)
            LIST_ADD(arena, parts,
                     arena_printf(arena, "%s: %s", fmt_nodes("broker", decisions->brokers[answer]).text,
                                  disk_answer_table[answer].words));
    return parts.count > 0 ? strings_join(arena, &parts, "; ") : NULL;
}

static void put_option(Buf *out, const char *name, IdList brokers)
{
    if (brokers.count > 0)
        buf_printf(out, " --%s", name);
    for (size_t i = 0; i < brokers.count; i++)
        buf_printf(out, "%c%d", i == 0 ? ' ' : ',', brokers.ids[i]);
}

const char *disks_options(Arena *arena, DiskAnswers answers)
{
    Buf out = {0};
    put_option(&out, "lost", answers.lost);
    put_option(&out, "empty", answers.empty);
    return buf_finish(&out, arena);
}
