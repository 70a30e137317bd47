#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"
#include "observe/recording.h"

static bool run(Invocation *call, Error *error);

const Command command_record = {
    .name = "record",
    .usage = "-o FILE [--for SECONDS] [--json]",
    .summary = "save what kmedic sees, for --from",
    .details = "Saves what kmedic sees to a file, which --from reads back with no cluster. It holds names, "
               "addresses and offsets, and no message. The file - is standard output.",
    .exits = "0 recorded; 1 no broker answered, or the file could not be written; 2 bad arguments.",
    .takes = OPT_BIT(OPT_OUTPUT) | OPT_BIT(OPT_FOR) | OPT_BIT(OPT_JSON),
    .run = run,
};

static bool run(Invocation *call, Error *error)
{
    const char *path = call->options[OPT_OUTPUT];
    const char *seconds = call->options[OPT_FOR];
    int64_t duration = 0;
    if (!path)
        return FAIL(error, STATUS_BAD_INPUT, "'record' needs a file to write: -o FILE");
    if (seconds && !parse_seconds(seconds, &duration))
        return FAIL(error, STATUS_BAD_INPUT, "--for: '%s' is not a positive number of seconds", seconds);
    if (call->options[OPT_JSON] && text_equal(path, "-"))
        return FAIL(error, STATUS_BAD_INPUT, "--json and '-o -' cannot share standard output");

    size_t frames = 0;
    if (!command_require_source(call, error) ||
        !recording_capture(&call->settings, path, duration, &frames, error))
        return false;
    if (call->options[OPT_JSON]) {
        json_put_string(output_json(&call->output), "file", path);
        json_put_int(output_json(&call->output), "frames", (int64_t)frames);
    } else {
        output_say(ROLE_TEXT, "Recorded %s to %s", fmt_counted((int64_t)frames, "look").text,
                   text_equal(path, "-") ? "standard output" : path);
    }
    return true;
}
