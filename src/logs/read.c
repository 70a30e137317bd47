#include "logs/read.h"

#include "base/mem.h"
#include "logs/rotation.h"

#include <stdlib.h>

static void read_whole(LogReader *reader)
{
    if (reader->earlier)
        rotation_continue(reader);
    log_reader_open(reader, 0);
    while (log_reader_step(reader))
        continue;
    log_reader_close(reader);
}

const LogDigest *logs_read(const StringList *paths)
{
    LogReader **readers = xcalloc(paths->count + 1, sizeof(LogReader *));
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++)
        if (!strings_contain(&(StringList){.items = paths->items, .count = i}, paths->items[i]))
            readers[count++] = log_reader_new(paths->items[i]);
    rotation_link(readers, count);
    for (size_t i = 0; i < count; i++)
        while (!log_reader_is_done(readers[i])) {
            LogReader *oldest = readers[i];
            while (oldest->earlier && !log_reader_is_done(oldest->earlier))
                oldest = oldest->earlier;
            read_whole(oldest);
        }
    const LogDigest *digest = log_readers_digest(readers, count);
    for (size_t i = 0; i < count; i++)
        log_reader_free(readers[i]);
    free(readers);
    return digest;
}
