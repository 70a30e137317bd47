#include "ui/dialogs/dialogs.h"

#include "ui/term/wrap.h"

Rect sheet_draw(Canvas *canvas, Rect area, const char *title, const Doc *intro, int rows)
{
    LineList lines = doc_wrap(intro, canvas->arena, rect_inset(area).width);
    /* On a small screen the introduction gives way to what can be chosen or typed. */
    lines.count = MIN_OF(lines.count, (size_t)MAX_OF(0, area.height - 1 - MIN_OF(rows, 5)));

    canvas_fade(canvas, area);
    Rect sheet = rect_bottom(area, 1 + (int)lines.count + rows);
    canvas_clear(canvas, sheet);
    canvas_title(canvas, sheet, true, title, NULL);
    Rect body = rect_inset(rect_below(sheet, 1));
    canvas_draw_lines(canvas, body, &lines);
    return rect_below(body, (int)lines.count);
}
