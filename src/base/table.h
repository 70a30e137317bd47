/* Rows of cells, aligned in columns as wide as their widest cell. */
#pragma once

#include "base/doc.h"

#define TABLE_MOST_COLUMNS 12

/* Start one with `Table table = {.doc = ...}`; the cells live in that document's arena. */
typedef struct Table {
    Doc *doc;
    size_t columns;
    StringList cells;
} Table;

/* TABLE_HEAD(&table, "ID", "STATE") names the columns. */
#define TABLE_HEAD(table, ...)                                                                               \
    table_head(table, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
void table_head(Table *table, const char *const *names, size_t count);
/* The next cell, filling each row from the left. */
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds the rows to the document, leaving out any column whose cells are all empty. */
void table_end(const Table *table, int indent);
