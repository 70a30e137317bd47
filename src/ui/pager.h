/* A scrolled view of a document. Only what is on screen is wrapped, so a plan of any length costs the same.
 */
#pragma once

#include "ui/pane.h"

/* Zeroed, it is at the top. The document may change between calls. */
typedef struct Pager {
    size_t line, row;  /* the first on screen: a line of the document, and a row of that line */
    int width, height; /* when last drawn */
    size_t lines_read; /* how far down the screen has reached, in whole lines */
} Pager;

void pager_move(Pager *pager, const Doc *doc, Motion motion);
/* Draws the title on the area's first row, and the text under it. */
void pager_draw(Pager *pager, const Doc *doc, Canvas *canvas, Rect area, const char *title);
