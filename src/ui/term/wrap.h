/* Breaks text into rows of a given width, leaving nothing out. Each function appends at least one row for a
 * line. */
#pragma once

#include "ui/term/line.h"

/* The rows after the first are indented by `hang`. They live in the line's arena. */
void line_wrap(const Line *line, int width, int hang, LineList *rows);
/* A command is continued with backslashes, so that it can still be copied. */
void doc_line_wrap(const DocLine *source, Arena *arena, int width, LineList *rows);
LineList doc_wrap(const Doc *doc, Arena *arena, int width);
