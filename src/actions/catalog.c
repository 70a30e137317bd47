#include "actions/catalog.h"

#include "actions/actions.h"

static bool check(const char *name, const ActionArgumentList *arguments, Error *error)
{
    const Action *action = action_find(name);
    if (!action)
        return FAIL(error, STATUS_BAD_INPUT, "unknown action '%s'", name);
    Intent intent;
    intent_init(&intent, action);
    bool valid = true;
    FOR_EACH (const ActionArgument, argument, *arguments)
        valid = valid && intent_set(&intent, argument->name, argument->value, error);
    valid = valid && intent_check(&intent, error);
    intent_free(&intent);
    return valid;
}

ActionCatalog action_catalog(Arena *arena)
{
    ActionCatalog catalog = {.check = check};
    for (const Action *const *action = action_table; *action; action++)
        LIST_ADD(arena, catalog.names, (*action)->name);
    return catalog;
}
