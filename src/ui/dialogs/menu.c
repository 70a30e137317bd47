#include "ui/dialogs/dialogs.h"

#include "ui/term/wrap.h"

#include <string.h>

static void key(Console *console, Dialog *dialog, InputKey pressed)
{
    Menu *menu = (Menu *)dialog;
    menu->cursor = motion_apply(key_motion(pressed), menu->cursor, menu->items.count, menu->page);
    if (pressed.code == INPUT_ENTER || key_binding(pressed) == &key_table[COMMAND_QUIT])
        dialog_close(console);
    if (pressed.code == INPUT_ENTER && menu->items.count > 0)
        menu->choose(console, menu, &menu->items.items[menu->cursor]);
}

/* An item is wrapped and never clipped: the end of it may be the words "loses data". */
static void add_item(const Menu *menu, size_t index, int detail_column, int width, Arena *arena,
                     LineList *rows)
{
    const MenuItem *item = &menu->items.items[index];
    Line line = {.arena = arena};
    line_printf(&line, STYLE_PLAIN, "%c %s", index == menu->cursor ? '>' : ' ', item->label);
    if (item->detail) {
        line_tab(&line, detail_column);
        line_put(&line, STYLE_DIM, item->detail);
    }
    size_t first = rows->count;
    line_wrap(&line, width, item->detail ? detail_column : 4, rows);
    for (size_t i = first; index == menu->cursor && i < rows->count; i++) {
        line_fill(&rows->items[i], STYLE_PLAIN, " ", width);
        line_highlight(&rows->items[i]);
    }
}

static void draw(Console *console UNUSED, Dialog *dialog, Canvas *canvas, Rect area)
{
    Menu *menu = (Menu *)dialog;
    int label_width = 0;
    FOR_EACH (const MenuItem, item, menu->items)
        label_width = MAX_OF(label_width, (int)strlen(item->label));

    LineList rows = {0};
    size_t cursor_end = 0;
    for (size_t i = 0; i < menu->items.count; i++) {
        add_item(menu, i, label_width + 4, rect_inset(area).width, canvas->arena, &rows);
        cursor_end = i == menu->cursor ? rows.count : cursor_end;
    }
    Rect list =
        sheet_draw(canvas, area, menu->title, &menu->intro, (int)MIN_OF(rows.count, (size_t)area.height));
    menu->page = (size_t)list.height;
    size_t top = cursor_end - MIN_OF(cursor_end, menu->page);
    for (size_t i = top; i < rows.count; i++)
        canvas_draw(canvas, list, (int)(i - top), rows.items[i]);
}

static const DialogKind kind = {
    .key = key,
    .draw = draw,
    .hints = {{"Up Down", "move"}, {"Enter", "choose"}, {"Esc", "back"}},
};

Menu *menu_open(Console *console, const char *title,
                void (*choose)(Console *console, const Menu *menu, const MenuItem *item))
{
    Menu *menu = dialog_open(console, &kind, sizeof *menu);
    menu->title = arena_strdup(&menu->dialog.arena, title);
    menu->intro.arena = &menu->dialog.arena;
    menu->choose = choose;
    return menu;
}

void menu_add(Menu *menu, const char *label, const char *detail, const void *value)
{
    Arena *arena = &menu->dialog.arena;
    LIST_ADD(arena, menu->items, (MenuItem){arena_strdup(arena, label), arena_strdup(arena, detail), value});
}
