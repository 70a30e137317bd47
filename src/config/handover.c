/* The format is strings that each end in NUL: a greeting, four for each entry, and a farewell. */
#include "config/handover.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GREETING "kmedic settings 1"
#define FAREWELL "end"

enum {
    FIELDS = 4,
    CHUNK = 4096,
};

static const char *const kinds[LISTENER_COUNT][2] = {
    [LISTENER_BROKERS] = {[DIALECT_JAVA] = "java", [DIALECT_LIBRDKAFKA] = "librdkafka"},
    [LISTENER_CONTROLLERS] =
        {[DIALECT_JAVA] = "controller java", [DIALECT_LIBRDKAFKA] = "controller librdkafka"},
};

static void put(Buf *out, const char *text)
{
    buf_append(out, text, strlen(text) + 1);
}

bool handover_write(const Settings *settings, int fd)
{
    Buf out = {0};
    put(&out, GREETING);
    for (size_t listener = 0; listener < LISTENER_COUNT; listener++)
        FOR_EACH (const SettingEntry, entry, settings->entries[listener])
            if (entry->settled) {
                put(&out, kinds[listener][entry->dialect]);
                put(&out, entry->origin);
                put(&out, entry->key);
                put(&out, entry->value);
            }
    put(&out, FAREWELL);
    bool written = file_write_all(fd, out.data, out.length);
    buf_free(&out);
    return written;
}

bool handover_is_offered(void)
{
    return getenv(HANDOVER_VARIABLE) != NULL;
}

static StringList read_strings(Arena *arena, int fd)
{
    Buf text = {0};
    for (ssize_t got; (got = read(fd, buf_reserve(&text, CHUNK), CHUNK)) > 0 || (got < 0 && errno == EINTR);)
        buf_commit(&text, (size_t)MAX_OF(got, 0));
    StringList strings = {0};
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        LIST_ADD(arena, strings, arena_strdup(arena, text.data + at));
    buf_free(&text);
    return strings;
}

static bool add_entry(Settings *settings, const char *const *fields)
{
    for (size_t listener = 0; listener < LISTENER_COUNT; listener++)
        for (size_t dialect = 0; dialect < COUNT_OF(kinds[0]); dialect++)
            if (text_equal(fields[0], kinds[listener][dialect])) {
                LIST_ADD(&settings->arena, settings->entries[listener],
                         (SettingEntry){.origin = fields[1],
                                        .key = fields[2],
                                        .value = fields[3],
                                        .dialect = (Dialect)dialect,
                                        .may_run = true,
                                        .settled = true});
                return true;
            }
    return false;
}

bool handover_read(Settings *settings, Error *error)
{
    int64_t fd;
    StringList strings = {0};
    if (parse_int(getenv(HANDOVER_VARIABLE), STDERR_FILENO + 1, INT_MAX, &fd)) {
        strings = read_strings(&settings->arena, (int)fd);
        close((int)fd);
    }
    unsetenv(HANDOVER_VARIABLE);

    bool whole = strings.count % FIELDS == 2 && text_equal(strings.items[0], GREETING) &&
                 text_equal(strings.items[strings.count - 1], FAREWELL);
    for (size_t i = 1; whole && i + FIELDS < strings.count; i += FIELDS)
        whole = add_entry(settings, strings.items + i);
    return whole || FAIL(error, STATUS_BAD_INPUT,
                         "the settings that " HANDOVER_VARIABLE " names did not arrive whole");
}
