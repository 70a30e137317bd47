#include "observe/saved.h"

#include "observe/recording.h"

Snapshot *saved_read(const StringList *paths, Error *error)
{
    if (paths->count == 1)
        return recording_read(paths->items[0], error);
    error_set(error, STATUS_BAD_INPUT, "a recording stands alone: give --from once");
    return NULL;
}
