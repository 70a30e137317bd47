#include "cli/help.h"

static bool run(Invocation *call, Error *error);

const Command command_help = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "explain a command",
    .details = "Explains a command. With none, lists them all.",
    .exits = "0 done; 2 no such command.",
    .most_operands = 1,
    .never_connects = true,
    .run = run,
};

static bool run(Invocation *call, Error *error)
{
    const Command *command = NULL;
    if (call->operands.count > 0) {
        const char *name = call->operands.items[0];
        command = action_find(name) ? &command_plan : command_find(name);
        if (!command)
            return command_fail_unknown(call, name, error);
    }
    help_print(call, command);
    return true;
}
