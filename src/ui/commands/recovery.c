/* The keys of a step that shows a recovery: the question about the disks, the review, and a choice. */
#include "ui/commands.h"

#include "base/text.h"
#include "describe/words.h"

/* What an open question is about. */
typedef struct DiskQuestion {
    IdList brokers;
    bool from_list; /* it goes back to the list of brokers while one is undecided */
} DiskQuestion;

static void list_brokers(Console *console);

static void choose_disks(Console *console, const Menu *menu, const MenuItem *item)
{
    ConsoleData *data = &console->data;
    const DiskQuestion *question = menu->context;
    const DiskAnswerInfo *info = item->value;
    if (!data->steps || !data->snapshot)
        return;
    if (info) {
        Error error;
        bool saved = progress_decide(data->marks, data->steps, question->brokers,
                                     (DiskAnswer)(info - disk_answer_table), &error);
        after_mark(console, saved, &error);
    }
    if (!info || (question->from_list && data->steps && !disks_are_decided(&data->steps->disks)))
        list_brokers(console);
}

static Menu *open_question(Console *console, IdList brokers, bool from_list)
{
    Menu *menu = menu_open_numbered(console, "Question", choose_disks);
    Arena *arena = &menu->dialog.arena;
    DiskQuestion question = {ids_copy(arena, brokers), from_list};
    menu->context = arena_copy(arena, &question, 1, sizeof question);
    return menu;
}

static void ask_about_dead(Console *console, IdList brokers, bool from_list)
{
    Menu *menu = open_question(console, brokers, from_list);
    doc_add(&menu->intro, ROLE_HEADING, 0, "%s", disks_question(&menu->dialog.arena, brokers));
    doc_add(&menu->intro, ROLE_DIM, 0,
            "The answer changes nothing on the cluster, and %s changes the answer.",
            key_label(COMMAND_ANSWER));
    for (DiskAnswer answer = DISKS_INTACT; answer < DISKS_ANSWER_COUNT; answer++)
        menu_add(menu, disk_answer_table[answer].choice, disk_answer_table[answer].consequence,
                 &disk_answer_table[answer]);
    if (!from_list)
        menu_add(menu, "Answer for each broker", "also for one that runs, and lost its disks", NULL);
}

static void ask_about_running(Console *console, int32_t broker)
{
    Menu *menu = open_question(console, IDS(broker), true);
    doc_add(&menu->intro, ROLE_HEADING, 0, "Broker %d runs. Did it start with its old disks?", broker);
    menu_add(menu, "Yes, with the same disks", NULL, &disk_answer_table[DISKS_INTACT]);
    menu_add(menu, "No, with empty disks", NULL, &disk_answer_table[DISKS_EMPTY]);
}

static void choose_broker(Console *console, const Menu *menu UNUSED, const MenuItem *item)
{
    int32_t broker = *(const int32_t *)item->value;
    if (snapshot_lost(console->data.snapshot, broker))
        ask_about_dead(console, IDS(broker), true);
    else
        ask_about_running(console, broker);
}

static void add_broker(Menu *menu, const Broker *broker, DiskAnswer answer)
{
    Arena *arena = &menu->dialog.arena;
    bool down = broker->state == BROKER_DOWN;
    const char *place = words_place(arena, broker);
    const char *detail = arena_printf(arena, "%s%s%s%s%s", down ? "down" : "runs", down || answer ? "; " : "",
                                      down || answer ? disk_answer_table[answer].words : "",
                                      place ? "; " : "", place ? place : "");
    menu_add(menu, arena_printf(arena, "Broker %d", broker->id), detail,
             arena_copy(arena, &broker->id, 1, sizeof broker->id));
}

/* It has no digits, which would be taken for the brokers' ids. The cursor is on the first undecided one. */
static void list_brokers(Console *console)
{
    const ConsoleData *data = &console->data;
    const DiskDecisions *disks = &data->steps->disks;
    Menu *menu = menu_open(console, "Answer for each broker", choose_broker);
    for (int down = 1; down >= 0; down--)
        FOR_EACH (const Broker, broker, data->snapshot->brokers) {
            if ((broker->state == BROKER_DOWN) != down)
                continue;
            if (ids_start_with(disks->brokers[DISKS_UNDECIDED], IDS(broker->id)))
                menu->cursor = menu->items.count;
            add_broker(menu, broker, disks_answer_of(disks, broker->id));
        }
}

void ask_about_disks(Console *console)
{
    const ConsoleData *data = &console->data;
    IdList undecided = data->steps->disks.brokers[DISKS_UNDECIDED];
    if (undecided.count > 0)
        ask_about_dead(console, undecided, false);
    else if (data->summary->lost.count == 1)
        ask_about_dead(console, data->summary->lost, false);
    else
        list_brokers(console);
}

const char *why_not_recover(const Console *console, const RecoveryView *recovery)
{
    static const char *const reasons[] = {
        [TURN_PENDING] = "The steps are still being worked out.",
        [TURN_ANSWER] = "The steps depend on an answer: press c first.",
        [TURN_PERSON] = "The next step is not a plan: a person has to do it. a drafts a single plan.",
        [TURN_WAIT] = "The next step is to wait. a drafts a single plan.",
        [TURN_DONE] = "The recovery has no step left.",
    };
    if (console_data_is_recovering(&console->data))
        return "A recovery is running.";
    if (console_data_predates_recovery(&console->data))
        return reasons[TURN_PENDING];
    return reasons[recovery->turn] ? reasons[recovery->turn] : why_not_snapshot(console);
}

static void draft(Console *console, const DraftRequest *request)
{
    Error error;
    if (!drafting_open(console, request, &error))
        console_say(console, ROLE_WARNING, "%s", error.message);
}

/* `words` are those of `kmedic plan`, as `recover` writes them: the action, and then its options. */
static DraftRequest request_of(Arena *arena, const StringList *words)
{
    DraftRequest request = {.action = words->items[0]};
    for (size_t i = 1; i < words->count; i++) {
        ActionArgument *argument =
            LIST_ADD(arena, request.arguments, (ActionArgument){.name = words->items[i] + 2});
        for (const ArgumentInfo *info = argument_table; info < argument_table + ARG_COUNT; info++)
            if (text_equal(info->name, argument->name) && info->value && i + 1 < words->count)
                argument->value = words->items[++i];
    }
    return request;
}

/* The choice is not kept: once its first step is done, the cluster shows which way was taken. */
static void choose_option(Console *console, const Menu *menu UNUSED, const MenuItem *item)
{
    const OptionView *option = item->value;
    if (option->plan.count == 0) {
        reader_open_text(console, item->label, &option->steps);
        return;
    }
    Arena arena = {0};
    DraftRequest request = request_of(&arena, &option->plan);
    draft(console, &request);
    arena_free(&arena);
}

static void open_choice(Console *console, const RecoveryView *recovery)
{
    Menu *menu = menu_open_numbered(console, "Choose what to keep", choose_option);
    Arena *arena = &menu->dialog.arena;
    doc_add(&menu->intro, ROLE_TEXT, 0,
            "Each way loses records that another keeps. Choosing one shows its plan or its steps, and "
            "changes nothing.");
    FOR_EACH (const OptionView, option, recovery->options) {
        OptionView *copy = ARENA_NEW(arena, OptionView);
        copy->steps.arena = arena;
        doc_add(&copy->steps, ROLE_CRITICAL, 0, "%s", option->loses);
        doc_gap(&copy->steps);
        doc_append(&copy->steps, &option->steps, 0);
        FOR_EACH (const char *const, word, option->plan)
            LIST_ADD(arena, copy->plan, arena_strdup(arena, *word));
        menu_add(menu, option->title, option->loses, copy);
    }
}

void continue_recovery(Console *console, const RecoveryView *recovery)
{
    if (recovery->turn == TURN_CHOOSE)
        open_choice(console, recovery);
    else
        draft(console, &(DraftRequest){.answers = disks_for_recovery(&console->data.steps->disks)});
}
