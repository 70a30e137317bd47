/* One line of text being typed. Zeroed, it is empty. */
#pragma once

#include "ui/term/canvas.h"
#include "ui/term/input.h"

typedef struct TextField {
    char text[1024]; /* UTF-8 */
    size_t caret;    /* in bytes */
} TextField;

/* Keeps as many whole characters as fit. */
void field_set(TextField *field, const char *text);
/* Edits by a key, and ignores a key that does not edit. False if a character did not fit. */
bool field_edit(TextField *field, InputKey key);
/* Draws the text after `label` on the area's first row, scrolled to its caret if it is being typed in. */
void field_draw(const TextField *field, Canvas *canvas, Rect area, Line label, bool typing);
