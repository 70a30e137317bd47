#include "ui/pager.h"

#include "base/format.h"
#include "ui/term/wrap.h"

static size_t rows_of(const Pager *pager, const Doc *doc, size_t line)
{
    Arena arena = {0};
    LineList rows = {0};
    doc_line_wrap(&doc->lines.items[line], &arena, pager->width, &rows);
    arena_free(&arena);
    return rows.count;
}

static void step_up(Pager *pager, const Doc *doc, int rows)
{
    for (; rows > 0; rows--) {
        if (pager->row > 0)
            pager->row--;
        else if (pager->line > 0)
            pager->row = rows_of(pager, doc, --pager->line) - 1;
    }
}

/* Returns how many rows it could go. It may end just past the last. */
static int step_down(Pager *pager, const Doc *doc, int rows)
{
    int gone = 0;
    for (; gone < rows && pager->line < doc->lines.count; gone++)
        if (++pager->row >= rows_of(pager, doc, pager->line)) {
            pager->line++;
            pager->row = 0;
        }
    return gone;
}

/* Comes back from beyond the last screenful. */
static void settle(Pager *pager, const Doc *doc)
{
    pager->line = MIN_OF(pager->line, doc->lines.count);
    if (pager->line == doc->lines.count || pager->row >= rows_of(pager, doc, pager->line))
        pager->row = 0;
    Pager end = *pager;
    step_up(pager, doc, pager->height - step_down(&end, doc, pager->height));
}

void pager_move(Pager *pager, const Doc *doc, Motion motion)
{
    int rows = motion == MOTION_UP || motion == MOTION_DOWN ? 1 : MAX_OF(pager->height - 1, 1);
    settle(pager, doc);
    if (motion == MOTION_UP || motion == MOTION_PAGE_UP)
        step_up(pager, doc, rows);
    else if (motion == MOTION_DOWN || motion == MOTION_PAGE_DOWN)
        step_down(pager, doc, rows);
    else if (motion != MOTION_NONE)
        *pager = (Pager){motion == MOTION_LAST ? doc->lines.count : 0, 0, pager->width, pager->height,
                         pager->lines_read};
    settle(pager, doc);
}

void pager_draw(Pager *pager, const Doc *doc, Canvas *canvas, Rect area, const char *title)
{
    Rect body = rect_inset(rect_below(area, 1));
    pager->width = body.width;
    pager->height = body.height;
    settle(pager, doc);

    LineList rows = {0};
    size_t next = pager->line, end = pager->row + (size_t)body.height;
    while (next < doc->lines.count && rows.count < end)
        doc_line_wrap(&doc->lines.items[next++], canvas->arena, body.width, &rows);
    canvas_clear(canvas, area);
    for (size_t i = pager->row; i < rows.count; i++)
        canvas_draw(canvas, body, (int)(i - pager->row), rows.items[i]);

    Line note = canvas_line(canvas);
    size_t below = doc->lines.count - next + (rows.count > end);
    pager->lines_read = MAX_OF(pager->lines_read, doc->lines.count - below);
    if (below > 0)
        line_printf(&note, STYLE_WARNING, "↓ %s more", fmt_counted((int64_t)below, "line").text);
    else if (pager->line > 0 || pager->row > 0)
        line_put(&note, STYLE_DIM, "end");
    canvas_title(canvas, area, true, title, &note);
}
