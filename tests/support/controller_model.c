/* Runs controller_step on commands from standard input, for lab/proof/model.py. A list is "1,2,3" or "none".
 *
 *   new VERSION KEEPS_ELR INDEX MIN_ISR UNCLEAN REPLICAS    adds a healthy partition; a topic's come in order
 *   step KIND BROKER VALUE TARGET FENCED PARTITION...       prints each partition that changes or refuses
 *   end                                                     ends one event, and prints "end" */
#include "base/format.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/controller.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const VERSIONS[] = {
    [CONTROLLER_ZOOKEEPER] = "zookeeper", [CONTROLLER_KRAFT_3_0] = "3.0", [CONTROLLER_KRAFT_3_7] = "3.7",
    [CONTROLLER_KRAFT_3_8] = "3.8",       [CONTROLLER_KRAFT_3_9] = "3.9", [CONTROLLER_KRAFT_4_0] = "4.0",
    [CONTROLLER_KRAFT_4_3] = "4.3",
};

static const char *const KINDS[] = {
    [EVENT_FENCE] = "fence",
    [EVENT_REGISTER_CLEAN] = "register-clean",
    [EVENT_REGISTER_CRASHED] = "register-crashed",
    [EVENT_REGISTER_NEW_DISK] = "register-new-disk",
    [EVENT_UNFENCE] = "unfence",
    [EVENT_REPORT_DISK] = "report-disk",
    [EVENT_FAIL_DIRECTORY] = "fail-directory",
    [EVENT_SHRINK_ISR] = "shrink-isr",
    [EVENT_EXPAND_ISR] = "expand-isr",
    [EVENT_REASSIGN] = "reassign",
    [EVENT_CANCEL] = "cancel",
    [EVENT_ELECT_PREFERRED] = "elect-preferred",
    [EVENT_ELECT_UNCLEAN] = "elect-unclean",
    [EVENT_SET_MIN_ISR] = "set-min-isr",
    [EVENT_SET_UNCLEAN] = "set-unclean",
    [EVENT_PERIODIC_UNCLEAN] = "periodic-unclean",
};

static const char *const RULES[] = {
    [ELECTED_NOBODY] = "none",       [ELECTED_FROM_ISR] = "from-isr",
    [ELECTED_FROM_ELR] = "from-elr", [ELECTED_LAST_LEADER] = "last-known-leader",
    [ELECTED_UNCLEANLY] = "unclean",
};

typedef struct Modelled {
    PartitionState state;
    size_t index; /* in its topic */
} Modelled;

static Arena arena;
static Modelled partitions[1000];
static size_t count;

static _Noreturn void reject(const char *word)
{
    fprintf(stderr, "controller_model: cannot read \"%s\"\n", word);
    exit(2);
}

static const char *next_word(void)
{
    const char *word = strtok(NULL, " \n");
    if (!word)
        reject("");
    return word;
}

static int32_t next_number(void)
{
    const char *word = next_word();
    int64_t number;
    if (!parse_int(word, NO_NODE, INT32_MAX, &number))
        reject(word);
    return (int32_t)number;
}

static IdList next_list(void)
{
    const char *word = next_word();
    IdList list = {0};
    Error error = {0};
    if (!text_equal(word, "none") && !parse_ids(&arena, word, &list, &error))
        reject(word);
    return list;
}

static int next_name(const char *const names[], size_t name_count)
{
    const char *word = next_word();
    for (size_t i = 0; i < name_count; i++)
        if (text_equal(word, names[i]))
            return (int)i;
    reject(word);
}

static void add_partition(void)
{
    if (count == COUNT_OF(partitions))
        reject("new");
    Modelled *added = &partitions[count++];
    PartitionState *state = &added->state;
    state->version = (ControllerVersion)next_name(VERSIONS, COUNT_OF(VERSIONS));
    state->keeps_elr = next_number() != 0;
    added->index = (size_t)next_number();
    state->min_isr = next_number();
    state->unclean_enabled = next_number() != 0;
    state->replicas = state->isr = next_list();
    if (state->replicas.count == 0 || added->index >= count)
        reject("new");
    state->leader = state->replicas.ids[0];
    state->last_leader = NO_NODE;
}

static bool look_alike(const PartitionState *a, const PartitionState *b)
{
    return a->leader == b->leader && a->last_leader == b->last_leader &&
           ids_equal(a->replicas, b->replicas) && ids_equal(a->adding, b->adding) &&
           ids_equal(a->removing, b->removing) && ids_equal(a->isr, b->isr) && ids_equal(a->elr, b->elr);
}

static void step(void)
{
    ControllerEvent event = {.kind = (ControllerEventKind)next_name(KINDS, COUNT_OF(KINDS))};
    event.broker = next_number();
    event.value = next_number();
    event.target = next_list();
    event.target_fenced = next_list();
    for (const char *word; (word = strtok(NULL, " \n"));) {
        int64_t number;
        if (!parse_int(word, 0, (int64_t)count - 1, &number))
            reject(word);
        PartitionState *state = &partitions[number].state;
        Transition next = controller_step(&arena, state, event);
        bool shown = next.refused || !look_alike(state, &next.state);
        *state = next.state;
        if (shown)
            printf("%s %s %d %d %s %s %s %s %s\n", word, next.refused ? "refused" : RULES[next.rule],
                   state->leader, state->last_leader, fmt_ids(state->replicas).text,
                   fmt_ids(state->adding).text, fmt_ids(state->removing).text, fmt_ids(state->isr).text,
                   fmt_ids(state->elr).text);
    }
}

/* An event sees partition 0 as it was before, so the caps change only between events. */
static void end_event(void)
{
    for (size_t i = 0; i < count; i++)
        if (partitions[i].index > 0)
            partitions[i].state.min_isr_cap = partitions[i - partitions[i].index].state.replicas.count;
    puts("end");
    fflush(stdout);
}

int main(void)
{
    static char line[16384];
    while (fgets(line, sizeof line, stdin)) {
        const char *command = strtok(line, " \n");
        if (text_equal(command, "new"))
            add_partition();
        else if (text_equal(command, "step"))
            step();
        else if (text_equal(command, "end"))
            end_event();
        else
            reject(line);
    }
    arena_free(&arena);
    return 0;
}
