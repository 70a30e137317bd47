#include "cli/complete.h"

#include "actions/catalog.h"
#include "base/text.h"
#include "config/profile.h"
#include "runbook/library.h"

#include <ctype.h>
#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./+@"

typedef struct Completion {
    Arena arena;
    const char *typed;      /* the word under the cursor */
    const Command *command; /* NULL until one is named */
    StringList operands;
    const char *runbook_dir;
    bool options_ended;

    const char *kind;
    Buf candidates;
} Completion;

static void offer(Completion *completion, const char *word, const char *meaning)
{
    /* bash would put the word on the command line as it is, so one that needs quotes is left out. */
    if (!text_starts_with(word, completion->typed) || word[strspn(word, PLAIN_CHARACTERS)])
        return;
    buf_puts(&completion->candidates, word);
    buf_putc(&completion->candidates, '\t');
    text_escape(&completion->candidates, meaning);
    buf_putc(&completion->candidates, '\n');
}

static void offer_commands(Completion *completion)
{
    for (const Command *const *command = command_table; *command; command++)
        offer(completion, (*command)->name, (*command)->summary);
}

static void offer_runbooks(Completion *completion)
{
    ActionCatalog actions = action_catalog(&completion->arena);
    Library *library = library_open(completion->runbook_dir, &actions);
    FOR_EACH (const Runbook *, runbook, library->runbooks)
        offer(completion, (*runbook)->id, (*runbook)->title);
    library_close(library);
}

static void offer_profiles(Completion *completion)
{
    StringList names = profile_names(&completion->arena);
    FOR_EACH (const char *, name, names)
        offer(completion, *name, "");
}

/* What can stand for a word in capitals of a usage line. Most, such as IDS, are the cluster's to know. */
static void offer_values(Completion *completion, const char *placeholder)
{
    if (text_starts_with(placeholder, "FILE") || text_starts_with(placeholder, "PATH") ||
        text_equal(placeholder, "F"))
        completion->kind = "files";
    else if (text_equal(placeholder, "DIR"))
        completion->kind = "folders";
    else if (text_equal(placeholder, "COMMAND"))
        offer_commands(completion);
    else if (text_equal(placeholder, "ACTION"))
        for (const Action *const *action = action_table; *action; action++)
            offer(completion, (*action)->name, (*action)->summary);
}

static void offer_options(Completion *completion)
{
    Arena *arena = &completion->arena;
    const Command *command = completion->command ? completion->command : &command_console;
    for (size_t i = 0; i < OPT_COUNT; i++)
        if (option_table[i].global || (command->takes & OPT_BIT(i)))
            offer(completion, arena_printf(arena, "--%s", option_table[i].name), option_table[i].help);

    const Action *action = completion->operands.count > 0 ? action_find(completion->operands.items[0]) : NULL;
    unsigned arguments = command->takes_arguments & (action ? action->takes : ~0U);
    for (size_t i = 0; i < ARG_COUNT; i++)
        if (arguments & ARG_BIT(i))
            offer(completion, arena_printf(arena, "--%s", argument_table[i].name), argument_table[i].help);
}

/* Where one form of a usage line, such as "show ID [--json]", fits the operands so far: its next word. */
static const char *next_in_form(Completion *completion, char *form)
{
    char *rest;
    size_t position = 0;
    for (char *word = strtok_r(form, " []", &rest); word && *word != '-';
         word = strtok_r(NULL, " []", &rest)) {
        if (position == completion->operands.count || strstr(word, "..."))
            return word;
        if (islower((unsigned char)*word) && !text_equal(word, completion->operands.items[position]))
            break;
        position++;
    }
    return NULL;
}

static void offer_operands(Completion *completion)
{
    const Command *command = completion->command;
    char *rest, *usage = arena_strdup(&completion->arena, command->usage);
    for (char *form = strtok_r(usage, "|", &rest); form; form = strtok_r(NULL, "|", &rest)) {
        const char *word = next_in_form(completion, form);
        if (!word)
            continue;
        if (islower((unsigned char)*word))
            offer(completion, word, "");
        else if (command == &command_runbook && text_equal(word, "ID"))
            offer_runbooks(completion);
        else
            offer_values(completion, word);
    }
}

static bool spells(const char *word, const char *name, char letter)
{
    if (!text_starts_with(word, "--"))
        return letter && word[1] == letter && !word[2];
    return strcspn(word + 2, "=") == strlen(name) && text_starts_with(word + 2, name);
}

/* The placeholder of the value that this option takes; NULL for a switch or an unknown word. */
static const char *value_of(const char *word)
{
    for (size_t i = 0; i < OPT_COUNT; i++)
        if (spells(word, option_table[i].name, option_table[i].letter))
            return option_table[i].value;
    for (size_t i = 0; i < ARG_COUNT; i++)
        if (spells(word, argument_table[i].name, 0))
            return argument_table[i].value;
    return NULL;
}

/* Reads the finished words. Returns the last if it is an option that waits for its value, or NULL. */
static const char *read_words(Completion *completion, const char *const *words, size_t count, bool *lost)
{
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (completion->options_ended || word[0] != '-' || !word[1]) {
            if (completion->command)
                LIST_ADD(&completion->arena, completion->operands, word);
            else if (!(completion->command = command_find(word)))
                *lost = true;
        } else if (text_equal(word, "--")) {
            completion->options_ended = true;
        } else if (value_of(word)) {
            const char *attached = strchr(word, '=');
            if (!attached && ++i == count)
                return word;
            if (spells(word, option_table[OPT_RUNBOOK_DIR].name, 0))
                completion->runbook_dir = attached ? attached + 1 : words[i];
        }
    }
    return NULL;
}

static void gather(Completion *completion, const char *const *words, size_t count)
{
    bool lost = false;
    const char *awaited = read_words(completion, words, count, &lost);
    bool is_option = !completion->options_ended && completion->typed[0] == '-';
    if (lost)
        return;
    if (!awaited && is_option && strchr(completion->typed, '=') && value_of(completion->typed))
        offer_values(completion, value_of(completion->typed));
    else if (awaited && spells(awaited, option_table[OPT_PROFILE].name, 0))
        offer_profiles(completion);
    else if (awaited)
        offer_values(completion, value_of(awaited));
    else if (is_option)
        offer_options(completion);
    else if (completion->command)
        offer_operands(completion);
    else
        offer_commands(completion);
}

void complete_print(const char *const *words, size_t count, Buf *out)
{
    Completion completion = {.typed = count > 0 ? words[count - 1] : "", .kind = "words"};
    gather(&completion, words, count > 0 ? count - 1 : 0);
    buf_printf(out, "%s\n%s", completion.kind, buf_text(&completion.candidates));
    buf_free(&completion.candidates);
    arena_free(&completion.arena);
}
