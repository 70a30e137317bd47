#include "cli/confirming.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/prompt.h"
#include "config/shown_commands.h"

static bool show(const Invocation *call, const Doc *doc, Error *error)
{
    Doc fitted = commands_add_options(&call->settings, doc);
    doc_gap(&fitted);
    Buf text = {0};
    output_render(&fitted, prompt_screen(), &text);
    bool shown = file_write_all(prompt_screen(), text.data, text.length);
    buf_free(&text);
    return shown || FAIL(error, STATUS_REFUSED, "cannot show the plan on the terminal");
}

static bool ask_if_missing(Arena *arena, const char **answer, const char *question, Error *error)
{
    if (text_is_blank(*answer))
        *answer = prompt_ask(arena, question, PASTE_AS_TEXT, error);
    if (!*answer)
        return false;
    return !text_is_blank(*answer) ||
           FAIL(error, STATUS_REFUSED, "a plan that loses data needs an approver and a reason");
}

/* The phrase comes last, so that typing it is what starts the change. */
bool confirming_ask(Invocation *call, const Doc *doc, const char *phrase, bool loses_data,
                    Confirmation *confirmation, Error *error)
{
    Arena *arena = &call->arena;
    if (!show(call, doc, error))
        return false;
    if (loses_data && !(ask_if_missing(arena, &confirmation->approved_by,
                                       "Who owns this data, and agreed to lose it?", error) &&
                        ask_if_missing(arena, &confirmation->reason, "Why is it needed?", error)))
        return false;
    const char *question = arena_printf(arena, "To go ahead, type \"%s\". Ctrl-C leaves.", phrase);
    confirmation->phrase = prompt_ask(arena, question, PASTE_REFUSED, error);
    return confirmation->phrase != NULL;
}
