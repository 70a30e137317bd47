#include "base/table.h"

#include <string.h>

enum {
    GUTTER = 2,
    WIDEST_COLUMN = 60, /* a longer cell pushes its own row aside, not every row */
};

void table_head(Table *table, const char *const *names, size_t count)
{
    table->columns = MIN_OF(count, (size_t)TABLE_MOST_COLUMNS);
    for (size_t i = 0; i < table->columns; i++)
        LIST_ADD(table->doc->arena, table->cells, names[i]);
}

void table_cell(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LIST_ADD(table->doc->arena, table->cells, arena_vprintf(table->doc->arena, format, arguments));
    va_end(arguments);
}

/* 0 for a column with nothing under its name. */
static size_t column_width(const Table *table, size_t column)
{
    size_t width = 0;
    for (size_t at = column + table->columns; at < table->cells.count; at += table->columns) {
        size_t length = strnlen(table->cells.items[at], WIDEST_COLUMN);
        width = MAX_OF(width, length);
    }
    return width > 0 ? MAX_OF(width, strlen(table->cells.items[column])) : 0;
}

void table_end(const Table *table, int indent)
{
    size_t widths[TABLE_MOST_COLUMNS] = {0};
    for (size_t column = 0; column < table->columns; column++)
        widths[column] = column_width(table, column);
    Buf row = {0};
    for (size_t first = 0; first + table->columns <= table->cells.count; first += table->columns) {
        buf_clear(&row);
        for (size_t column = 0; column < table->columns; column++)
            if (widths[column] > 0)
                buf_printf(&row, "%-*s%*s", (int)widths[column], table->cells.items[first + column], GUTTER,
                           "");
        size_t length = row.length;
        while (length > 0 && row.data[length - 1] == ' ')
            length--;
        doc_add(table->doc, ROLE_TABLE, indent, "%.*s", (int)length, buf_text(&row));
    }
    buf_free(&row);
}
