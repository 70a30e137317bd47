/* What is looked at without a cluster, and the keys that are typed at it. */
#include "fuzz.h"

#include "logs/read.h"
#include "sources/saved.h"

#include <string.h>

enum {
    MOST_FRAMES = 8,
};

/* Each pane in turn, with a row's details; then some steps through the frames. */
static const char ROUND[] = "\r\t\rq\tj\rq\t\rq\t\rq\t\rq\t,[.";

void fuzz_log(Arena *arena, Bytes input)
{
    const char *path = sandbox_file("server.log", input);
    const LogDigest *digest = logs_read(&(StringList){.items = &path, .count = 1});
    Doc doc = {.arena = arena};
    JsonWriter json = {0};
    log_digest_describe(digest, &doc);
    use_doc(&doc);
    json_begin_object(&json, NULL);
    log_digest_json(digest, &json);
    use_json(&json);
    if (digest->findings.count)
        use_referral(arena, outage(), digest);
    log_digest_release(digest);
}

static void open_saved(Arena *arena, Bytes input)
{
    Settings settings = {0};
    LIST_ADD(arena, settings.from, sandbox_file("saved", input));
    Saved saved;
    Error error;
    if (!saved_open(&settings, &saved, &error)) {
        use_error(arena, &error);
        return;
    }
    use_snapshot(arena, saved.snapshot);
    for (size_t i = 0; saved.recording && i < MIN_OF(saved.frame, MOST_FRAMES); i++)
        snapshot_release(recording_frame(saved.recording, i, &error));
    if (saved.recording)
        recording_find(saved.recording, "03:06", &(size_t){0}, &error);
    snapshot_release(saved.snapshot);
    recording_close(saved.recording);
    use_console(arena, "saved", 100, 30, (Bytes){(const uint8_t *)ROUND, strlen(ROUND)});
}

/* --from tells the two apart by their contents. They are two targets for their seeds and their syntax. */

void fuzz_text(Arena *arena, Bytes input)
{
    open_saved(arena, input);
}

void fuzz_recording(Arena *arena, Bytes input)
{
    open_saved(arena, input);
}

/* A width, a height, then what the terminal sends. */
void fuzz_keys(Arena *arena, Bytes input)
{
    int width = 1 + take_byte(&input), height = 1 + take_byte(&input) % 64;
    input.length = MIN_OF(input.length, 64);
    use_console(arena, sandbox_file("saved", outage_recording()), width, height, input);
}
