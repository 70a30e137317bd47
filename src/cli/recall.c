#include "cli/recall.h"

#include "base/text.h"
#include "config/keys.h"
#include "config/path.h"
#include "config/providers.h"

#include <ctype.h>

static void put_word(Buf *line, const char *word)
{
    buf_putc(line, ' ');
    text_shell_word(line, word);
}

static void put_path(Invocation *call, OptionId option, Buf *line)
{
    if (call->options[option])
        put_word(line, arena_printf(&call->arena, "--%s=%s", option_table[option].name,
                                    path_absolute(&call->arena, NULL, call->options[option])));
}

static void put_options(Invocation *call, Buf *line)
{
    if (call->settings.given.profile)
        put_word(line, arena_printf(&call->arena, "--profile=%s", call->settings.given.profile));
    FOR_EACH (const char *, argument, call->settings.arguments)
        for (size_t i = 0; i < OPT_COUNT; i++)
            if (call->options[i] &&
                text_starts_with(*argument, arena_printf(&call->arena, "--%s=", option_table[i].name)))
                put_word(line, *argument);
    put_path(call, OPT_COMMAND_CONFIG, line);
    put_path(call, OPT_KCAT_CONFIG, line);
}

static const char *variable_for(Arena *arena, const char *key)
{
    char *name = arena_printf(arena, "KMEDIC_%s", key);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return name;
}

static void put_assignment(Arena *arena, const SettingEntry *entry, Buf *line, Buf *variables)
{
    buf_puts(line, " -X");
    if (!*entry->value || keys_is_public(entry->key) || providers_only_points(entry->value)) {
        put_word(line, arena_printf(arena, "%s=%s", entry->key, entry->value));
        return;
    }
    const char *variable = variable_for(arena, entry->key);
    buf_printf(variables, "%s%s", variables->length ? " and " : "", variable);
    const Key *key = keys_find(entry->key);
    /* A command takes no references, but its shell knows the variable. */
    put_word(line, key && key->flags & KEY_RUNS
                       ? arena_printf(arena, "%s=eval \"${%s:?}\"", entry->key, variable)
                       : arena_printf(arena, "%s=${env:%s}", entry->key, variable));
}

void recall_command(Invocation *call, const char *rest, Doc *doc)
{
    Buf line = {0}, variables = {0};
    put_options(call, &line);
    const SettingEntries *assignments = &call->settings.given.assignments;
    FOR_EACH (const SettingEntry, entry, *assignments)
        if (entry == entries_find(assignments, entry->key))
            put_assignment(&call->arena, entry, &line, &variables);
    doc_add(doc, ROLE_COMMAND, 2, "kmedic%s %s", buf_text(&line), rest);
    if (variables.length > 0)
        doc_add(doc, ROLE_TEXT, 0, "What -X gave may be secret, and is not repeated: export it as %s first.",
                buf_text(&variables));
    buf_free(&line);
    buf_free(&variables);
}

void recall_resume(Invocation *call, const char *text, Doc *doc)
{
    if (!text || !text_contains(text, "kmedic resume"))
        return;
    doc_add(doc, ROLE_TEXT, 0, "With this cluster's options, that is:");
    recall_command(call, "resume", doc);
}
