/* Rows of cells, aligned in columns as wide as their widest cell. Each row takes its place in the document
 * when it begins, so other lines can go between the rows. */
#pragma once

#include "base/doc.h"

#define TABLE_MOST_COLUMNS 12

/* Start one with `Table table = {.doc = ...}`; the cells live in that document's arena. */
typedef struct Table {
    Doc *doc;
    size_t columns;
    bool right[TABLE_MOST_COLUMNS];
    StringList cells;
    LIST(size_t) lines; /* each row's line in the document */
} Table;

#define TABLE_CELLS(...) (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* TABLE_HEAD(&table, "ID", ">LAG") names the columns. A name that starts with '>' aligns its column right. */
#define TABLE_HEAD(table, ...) table_head(table, TABLE_CELLS(__VA_ARGS__))
void table_head(Table *table, const char *const *names, size_t count);
/* Copies the next cells, filling each row from the left. NULL reads "?". */
#define TABLE_ROW(table, ...) table_row(table, TABLE_CELLS(__VA_ARGS__))
void table_row(Table *table, const char *const *cells, size_t count);
/* The same for one formatted cell. */
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes the rows' text, leaving out any column whose cells are all empty. */
void table_end(const Table *table, int indent);
