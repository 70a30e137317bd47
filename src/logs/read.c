#include "logs/read.h"

#include "base/mem.h"
#include "logs/reader.h"

#include <stdlib.h>

const LogDigest *logs_read(const StringList *paths)
{
    LogReader **readers = xcalloc(paths->count + 1, sizeof(LogReader *));
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (strings_contain(&(StringList){.items = paths->items, .count = i}, paths->items[i]))
            continue;
        LogReader *reader = readers[count++] = log_reader_new(paths->items[i]);
        log_reader_open(reader, 0);
        while (log_reader_step(reader))
            continue;
        log_reader_close(reader);
    }
    const LogDigest *digest = log_readers_digest(readers, count);
    for (size_t i = 0; i < count; i++)
        log_reader_free(readers[i]);
    free(readers);
    return digest;
}
