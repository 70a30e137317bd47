#include "base/table.h"

#include <string.h>

enum {
    GUTTER = 2,
    WIDEST_COLUMN = 60, /* a longer cell pushes its own row aside, not every row */
};

static void add_cell(Table *table, const char *text)
{
    if (table->cells.count == table->lines.count * table->columns) {
        LIST_ADD(table->doc->arena, table->lines, table->doc->lines.count);
        doc_add(table->doc, ROLE_TABLE, 0, "-"); /* until table_end() knows the widths */
    }
    LIST_ADD(table->doc->arena, table->cells, text);
}

void table_head(Table *table, const char *const *names, size_t count)
{
    table->columns = MIN_OF(count, (size_t)TABLE_MOST_COLUMNS);
    for (size_t i = 0; i < table->columns; i++) {
        table->right[i] = names[i][0] == '>';
        add_cell(table, names[i] + table->right[i]);
    }
}

void table_row(Table *table, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_cell(table, "%s", cells[i] ? cells[i] : "?");
}

void table_cell(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, arena_vprintf(table->doc->arena, format, arguments));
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
    int widths[TABLE_MOST_COLUMNS] = {0};
    for (size_t column = 0; column < table->columns; column++)
        widths[column] = (int)column_width(table, column) * (table->right[column] ? 1 : -1);
    Buf text = {0};
    for (size_t row = 0; row < table->lines.count; row++) {
        buf_clear(&text);
        size_t first = row * table->columns;
        for (size_t column = 0; column < table->columns && first + column < table->cells.count; column++)
            if (widths[column] != 0)
                buf_printf(&text, "%*s%*s", widths[column], table->cells.items[first + column], GUTTER, "");
        size_t length = text.length;
        while (length > 0 && text.data[length - 1] == ' ')
            length--;
        table->doc->lines.items[table->lines.items[row]] =
            (DocLine){ROLE_TABLE, indent, arena_strndup(table->doc->arena, buf_text(&text), length)};
    }
    buf_free(&text);
}
