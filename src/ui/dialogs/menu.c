#include "ui/dialogs/dialogs.h"

#include <string.h>

static void key(Console *console, Dialog *dialog, Key pressed)
{
    Menu *menu = (Menu *)dialog;
    menu->cursor = motion_apply(key_motion(pressed), menu->cursor, menu->items.count, menu->page);
    if (pressed.code == INPUT_ENTER || key_binding(pressed) == &key_table[COMMAND_QUIT])
        dialog_close(console);
    if (pressed.code == INPUT_ENTER && menu->items.count > 0)
        menu->choose(console, menu, &menu->items.items[menu->cursor]);
}

static void draw(Console *console UNUSED, Dialog *dialog, Canvas *canvas, Rect area)
{
    Menu *menu = (Menu *)dialog;
    int label_width = 0;
    FOR_EACH (const MenuItem, item, menu->items)
        label_width = MAX_OF(label_width, (int)strlen(item->label));

    Rect list = sheet_draw(canvas, area, menu->title, &menu->intro,
                           (int)MIN_OF(menu->items.count, (size_t)area.height));
    menu->page = (size_t)MAX_OF(list.height, 1);
    size_t top = menu->cursor - menu->cursor % menu->page;
    for (size_t i = top; i < MIN_OF(menu->items.count, top + menu->page); i++) {
        const MenuItem *item = &menu->items.items[i];
        Line line = canvas_line(canvas);
        line_printf(&line, STYLE_PLAIN, "%c %s", i == menu->cursor ? '>' : ' ', item->label);
        if (item->detail) {
            line_tab(&line, label_width + 4);
            line_put(&line, STYLE_DIM, item->detail);
        }
        if (i == menu->cursor) {
            line_fill(&line, STYLE_PLAIN, " ", list.width);
            line_highlight(&line);
        }
        canvas_draw(canvas, list, (int)(i - top), line);
    }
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
