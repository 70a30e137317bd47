#include "journal/entries.h"

#include "base/text.h"

static const char *const type_names[] = {
#define X(constant, name) [constant] = (name),
    ENTRY_TYPES(X)
#undef X
        [ENTRY_UNKNOWN] = "unknown",
};

static const struct {
    const char *name;
    Role role;
} levels[] = {
    [LEVEL_INFO] = {"info", ROLE_TEXT},
    [LEVEL_GOOD] = {"good", ROLE_GOOD},
    [LEVEL_WARNING] = {"warning", ROLE_WARNING},
    [LEVEL_CRITICAL] = {"critical", ROLE_CRITICAL},
};

const char *entry_type_name(EntryType type)
{
    return type_names[type];
}

EntryType entry_type_named(const char *name)
{
    EntryType type = 0;
    while (type != ENTRY_UNKNOWN && !text_equal(type_names[type], name))
        type++;
    return type;
}

const char *level_name(Level level)
{
    return levels[level].name;
}

Level level_named(const char *name)
{
    Level level = LEVEL_CRITICAL;
    while (level != LEVEL_INFO && !text_equal(levels[level].name, name))
        level--;
    return level;
}

Role level_role(Level level)
{
    return levels[level].role;
}
