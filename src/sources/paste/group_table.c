/* kafka-consumer-groups --describe: each group's offsets beside the ends of the logs. */
#include "sources/paste/readers.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>

static int column_of(const LineWords *words, const char *title)
{
    for (size_t i = 0; i < words->count; i++)
        if (text_equal(words->at[i], title))
            return (int)i;
    return UNKNOWN;
}

static const char *cell(const LineWords *words, int column)
{
    return column >= 0 && (size_t)column < words->count ? words->at[column] : NULL;
}

static bool read_offset(const char *text, int64_t *offset)
{
    *offset = UNKNOWN;
    return text_equal(text, "-") || parse_int(text, 0, INT64_MAX, offset);
}

static bool is_idle_member(const GroupColumns *columns, const LineWords *words)
{
    return text_equal(cell(words, columns->partition), "-") && text_equal(cell(words, columns->offset), "-");
}

static PasteReader read_commit(Paste *paste, const LineWords *words)
{
    const GroupColumns *columns = &paste->columns;
    int64_t partition = 0;
    if (!parse_int(cell(words, columns->partition), 0, INT32_MAX, &partition))
        return is_idle_member(columns, words) ? READ_NO_FACTS : READ_OTHER;
    PastedOffset row = {.commit = committed_offset_new(NULL, (int32_t)partition, UNKNOWN),
                        .order = paste->commits.count};
    const char *topic = cell(words, columns->topic), *group = cell(words, columns->group);

    /* The lag comes after the log's end, and shows that the number was not cut. */
    if (!topic || !read_offset(cell(words, columns->offset), &row.commit.offset) ||
        !read_offset(cell(words, columns->log_end), &row.commit.log_end) ||
        !cell(words, columns->log_end + 1))
        return READ_BROKEN;
    row.group = group ? arena_strdup(&paste->arena, group) : "(not named in the text)";
    row.commit.topic = arena_strdup(&paste->snapshot->arena, topic);
    LIST_ADD(&paste->arena, paste->commits, row);
    return READ_TAKEN;
}

PasteReader group_table_read(Paste *paste, char *line)
{
    bool is_heading = strstr(line, "CURRENT-OFFSET") && strstr(line, "LOG-END-OFFSET");
    if (!is_heading && !paste->columns.open)
        return READ_OTHER;
    LineWords words = token_words(arena_strdup(&paste->arena, line));
    if (!is_heading)
        return read_commit(paste, &words);
    paste->columns = (GroupColumns){true,
                                    column_of(&words, "GROUP"),
                                    column_of(&words, "TOPIC"),
                                    column_of(&words, "PARTITION"),
                                    column_of(&words, "CURRENT-OFFSET"),
                                    column_of(&words, "LOG-END-OFFSET")};
    return READ_NO_FACTS;
}

static int compare_places(const PastedOffset *first, const PastedOffset *second)
{
    int order = strcmp(first->group, second->group);
    order = order ? order : strcmp(first->commit.topic, second->commit.topic);
    return order ? order : COMPARE(first->commit.partition, second->commit.partition);
}

static int compare_latest_first(const void *a, const void *b)
{
    const PastedOffset *first = a, *second = b;
    int order = compare_places(first, second);
    return order ? order : COMPARE(second->order, first->order);
}

void group_table_finish(Paste *paste)
{
    Snapshot *snapshot = paste->snapshot;
    Group *group = NULL;
    LIST_SORT(paste->commits, compare_latest_first);
    FOR_EACH (const PastedOffset, row, paste->commits) {
        if (!group || !text_equal(group->id, row->group))
            group = LIST_ADD(&snapshot->arena, snapshot->groups,
                             (Group){.id = arena_strdup(&snapshot->arena, row->group)});
        else if (compare_places(row, row - 1) == 0)
            continue;
        if (row->commit.offset != UNKNOWN)
            LIST_ADD(&snapshot->arena, group->commits, row->commit);
    }
    if (group)
        snapshot->parts[PART_GROUPS] = (PartState){snapshot->at, "only those in the text are known"};
}
