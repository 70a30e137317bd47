/* One frame of the screen, in memory. Drawing needs no terminal, and whatever falls outside is dropped. */
#pragma once

#include "ui/term/line.h"

typedef struct Rect {
    int x, y, width, height;
} Rect;

typedef struct Canvas {
    Arena *arena; /* lasts for the frame: drawing code keeps its scraps here too */
    int width, height;
    Cell *cells;          /* row by row */
    int caret_x, caret_y; /* where typing goes; caret_x is negative if nowhere */
} Canvas;

Canvas canvas_new(Arena *arena, int width, int height);
/* An empty line in the frame's arena. */
Line canvas_line(const Canvas *canvas);
/* Replaces row `row` of the area with the line, clipped or padded to fit. */
void canvas_draw(Canvas *canvas, Rect area, int row, Line line);
void canvas_draw_lines(Canvas *canvas, Rect area, const LineList *lines);
void canvas_clear(Canvas *canvas, Rect area);
/* Takes the colour out of what has been drawn. */
void canvas_fade(Canvas *canvas, Rect area);
/* A rule across the area's first row, with a title on the left, and a note on the right if there is room. */
void canvas_title(Canvas *canvas, Rect area, bool focused, const char *title, const Line *note);
/* A row of the canvas as text, without trailing spaces. */
const char *canvas_row_text(const Canvas *canvas, int row);

/* The area without its first `rows` rows. */
Rect rect_below(Rect area, int rows);
/* Its last `rows` rows, or all of it if it has fewer. */
Rect rect_bottom(Rect area, int rows);
/* The area without a column on each side. */
Rect rect_inset(Rect area);
