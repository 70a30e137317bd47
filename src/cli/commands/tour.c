#include "cli/command.h"
#include "sources/saved.h"

static bool run(Invocation *call, Error *error);

const Command command_tour = {
    .name = "tour",
    .usage = "[--json] [--all]",
    .summary = "try the console on a recording of a real outage",
    .details = "Plays a built-in recording of a broker's loss and the recovery, and pauses where there is "
               "something to try. It needs no cluster and writes no file. With no terminal, or with --json "
               "or --all, it prints the status at the height of the outage.",
    .exits = "0 you quit; 1 the terminal could not be used; 2 bad arguments.",
    .takes = OPT_BIT(OPT_JSON) | OPT_BIT(OPT_ALL),
    .never_connects = true,
    .run = run,
};

static bool run(Invocation *call, Error *error)
{
    Settings *settings = &call->settings;
    if (settings_have_source(settings))
        return FAIL(error, STATUS_BAD_INPUT,
                    "the tour has its own recording; leave out 'tour' to read a cluster or a file");
    settings->tour = true;
    LIST_ADD(&settings->arena, settings->from, TOUR_RECORDING);
    if (!settings->at)
        settings->at = command_has_console(call) ? "1" : TOUR_PAGED;
    if (!command_has_console(call) && !call->options[OPT_JSON])
        output_say(
            ROLE_DIM,
            "This is one moment of a recorded outage. Run 'kmedic tour' in a terminal to play all of it.");
    return command_console.run(call, error);
}
