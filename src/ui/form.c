#include "ui/form.h"

#include "ui/term/wrap.h"

#include <string.h>

void form_add(Form *form, FormRowKind kind, const char *label, const char *help, const char *text)
{
    FormRow *row = LIST_ADD(form->arena, form->rows, (FormRow){.kind = kind, .label = label, .help = help});
    field_set(&row->field, text);
}

const char *form_text(const Form *form, size_t row)
{
    return form->rows.items[row].field.text;
}

static bool submits(Form *form, InputKey key)
{
    size_t last = form->rows.count - 1;
    if (form->rows.items[last].kind != FORM_PHRASE)
        return true;
    if (form->current < last) {
        form->current++;
        return false;
    }
    if (form_text(form, last)[0] && typing_is_paste(&form->typing)) {
        field_set(&form->rows.items[last].field, "");
        return FAIL(&form->problem, STATUS_REFUSED, "that came all at once, like a paste: type the phrase");
    }
    if (key.crowded)
        return FAIL(&form->problem, STATUS_REFUSED,
                    "Enter came with other keys, like a paste: press it again");
    return true;
}

static void edit(Form *form, FormRow *row, InputKey key)
{
    if (row->kind == FORM_PHRASE && !row->field.text[0])
        form->typing = (Typing){0};
    if (row->kind == FORM_PHRASE && key_is_text(key) && !key.pasted)
        typing_note(&form->typing, key.at);

    if (row->kind == FORM_PHRASE && key.pasted)
        error_set(&form->problem, STATUS_REFUSED, "a paste does not confirm: type the phrase");
    else if (row->kind == FORM_SWITCH && key.code == ' ' && !key.pasted)
        field_set(&row->field, row->field.text[0] ? "" : "yes");
    else if (row->kind != FORM_SWITCH && !field_edit(&row->field, key))
        error_set(&form->problem, STATUS_BAD_INPUT, "this field is full");
}

bool form_key(Form *form, InputKey key)
{
    size_t count = form->rows.count;
    form->problem.status = STATUS_DONE;
    if (count == 0)
        return key.code == INPUT_ENTER;
    if (key.code == INPUT_ENTER)
        return submits(form, key);
    if (key.code == INPUT_TAB || key.code == INPUT_DOWN)
        form->current = (form->current + 1) % count;
    else if (key.code == INPUT_BACK_TAB || key.code == INPUT_UP)
        form->current = (form->current + count - 1) % count;
    else
        edit(form, &form->rows.items[form->current], key);
    return false;
}

static LineList help_lines(const Form *form, Arena *arena, int width)
{
    const char *help = form->rows.count ? form->rows.items[form->current].help : NULL;
    DocLine line = {ROLE_DIM, 0, help ? help : ""};
    if (form->problem.status != STATUS_DONE)
        line = (DocLine){ROLE_CRITICAL, 0, form->problem.message};
    LineList rows = {0};
    doc_line_wrap(&line, arena, width, &rows);
    return rows;
}

int form_height(const Form *form, Arena *arena, int width)
{
    return (int)(form->rows.count + help_lines(form, arena, width).count);
}

void form_draw(const Form *form, Canvas *canvas, Rect area)
{
    int label_width = 0;
    FOR_EACH (const FormRow, row, form->rows)
        label_width = MAX_OF(label_width, (int)strlen(row->label));

    size_t first = (size_t)MAX_OF(0, (int)form->current + 1 - area.height);
    for (size_t i = first; i < form->rows.count; i++, area = rect_below(area, 1)) {
        const FormRow *row = &form->rows.items[i];
        bool current = i == form->current;
        Line label = canvas_line(canvas);
        line_printf(&label, current ? STYLE_ACCENT : STYLE_PLAIN, "%c %s:", current ? '>' : ' ', row->label);
        line_tab(&label, label_width + 4);
        if (row->kind != FORM_SWITCH) {
            field_draw(&row->field, canvas, area, label, current);
            continue;
        }
        line_put(&label, STYLE_PLAIN, row->field.text[0] ? "[x]" : "[ ]");
        line_put(&label, STYLE_DIM, current ? "  Space changes it" : "");
        canvas_draw(canvas, area, 0, label);
    }
    LineList rows = help_lines(form, canvas->arena, area.width);
    canvas_draw_lines(canvas, area, &rows);
}
