#include "ui/term/canvas.h"

#include <string.h>

Canvas canvas_new(Arena *arena, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    Canvas canvas = {arena, width, height, ARENA_ARRAY(arena, Cell, count), -1, -1};
    for (size_t i = 0; i < count; i++)
        canvas.cells[i].character = ' ';
    return canvas;
}

Line canvas_line(const Canvas *canvas)
{
    return (Line){.arena = canvas->arena};
}

void canvas_draw(Canvas *canvas, Rect area, int row, Line line)
{
    int y = area.y + row, width = MIN_OF(area.width, canvas->width - area.x);
    if (row < 0 || row >= area.height || y < 0 || y >= canvas->height || area.x < 0 || width <= 0)
        return;
    /* The caller's cells may be drawn again at another width, so the clipping is done on a copy. */
    Line fitted = canvas_line(canvas);
    line_append(&fitted, &line);
    line_clip(&fitted, width);
    line_fill(&fitted, STYLE_PLAIN, " ", width);
    memcpy(&canvas->cells[y * canvas->width + area.x], fitted.cells.items, (size_t)width * sizeof(Cell));
}

void canvas_draw_lines(Canvas *canvas, Rect area, const LineList *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        canvas_draw(canvas, area, (int)i, lines->items[i]);
}

void canvas_fade(Canvas *canvas, Rect area)
{
    for (int y = area.y; y < MIN_OF(area.y + area.height, canvas->height); y++)
        for (int x = area.x; x < MIN_OF(area.x + area.width, canvas->width); x++)
            canvas->cells[y * canvas->width + x].style = STYLE_DIM;
}

void canvas_clear(Canvas *canvas, Rect area)
{
    for (int row = 0; row < area.height; row++)
        canvas_draw(canvas, area, row, canvas_line(canvas));
}

void canvas_title(Canvas *canvas, Rect area, bool focused, const char *title, const Line *note)
{
    Style rule_style = focused ? STYLE_ACCENT : STYLE_DIM;
    const char *rule = focused ? "━" : "─";
    Line line = canvas_line(canvas);
    line_put(&line, rule_style, rule);
    if (focused)
        line_badge(&line, STYLE_ACCENT, title);
    else
        line_printf(&line, STYLE_STRONG, " %s ", title);

    int room = area.width - line_width(&line) - 4;
    if (note && line_width(note) > 0 && room >= 8) {
        Line fitted = canvas_line(canvas);
        line_append(&fitted, note);
        line_clip(&fitted, room);
        line_fill(&line, rule_style, rule, area.width - line_width(&fitted) - 3);
        line_put(&line, STYLE_PLAIN, " ");
        line_append(&line, &fitted);
        line_put(&line, STYLE_PLAIN, " ");
    }
    line_fill(&line, rule_style, rule, area.width);
    canvas_draw(canvas, area, 0, line);
}

const char *canvas_row_text(const Canvas *canvas, int row)
{
    Line line = canvas_line(canvas);
    line.cells.items = &canvas->cells[(size_t)row * (size_t)canvas->width];
    line.cells.count = (size_t)canvas->width;
    while (line.cells.count > 0 && line.cells.items[line.cells.count - 1].character == ' ')
        line.cells.count--;
    return line_text(&line);
}

Rect rect_below(Rect area, int rows)
{
    rows = MIN_OF(rows, area.height);
    return (Rect){area.x, area.y + rows, area.width, area.height - rows};
}

Rect rect_bottom(Rect area, int rows)
{
    return rect_below(area, MAX_OF(0, area.height - rows));
}

Rect rect_inset(Rect area)
{
    return area.width > 2 ? (Rect){area.x + 1, area.y, area.width - 2, area.height} : area;
}
