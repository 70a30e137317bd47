#include "journal/entries.h"

const char *entry_type_name(EntryType type)
{
    static const char *const names[] = {
#define X(constant, name) [constant] = (name),
        ENTRY_TYPES(X)
#undef X
            [ENTRY_UNKNOWN] = "unknown",
    };
    return names[type];
}
