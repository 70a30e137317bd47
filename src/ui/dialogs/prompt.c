#include "ui/dialogs/dialogs.h"

static void key(Console *console, Dialog *dialog, InputKey pressed)
{
    Prompt *prompt = (Prompt *)dialog;
    bool submitted =
        form_key(&prompt->form, pressed) && prompt->submit(console, prompt, &prompt->form.problem);
    if (submitted && console->dialog == dialog)
        dialog_close(console);
}

static void draw(Console *console UNUSED, Dialog *dialog, Canvas *canvas, Rect area)
{
    const Prompt *prompt = (Prompt *)dialog;
    int rows = form_height(&prompt->form, canvas->arena, rect_inset(area).width);
    form_draw(&prompt->form, canvas, sheet_draw(canvas, area, prompt->title, &prompt->intro, rows));
}

static const DialogKind kind = {
    .key = key,
    .draw = draw,
    .hints = {{"Enter", "continue"}, {"Tab", "next field"}, {"Ctrl-U", "clear"}, {"Esc", "cancel"}},
};

Prompt *prompt_open(Console *console, const char *title,
                    bool (*submit)(Console *console, const Prompt *prompt, Error *error))
{
    Prompt *prompt = dialog_open(console, &kind, sizeof *prompt);
    prompt->title = arena_strdup(&prompt->dialog.arena, title);
    prompt->intro.arena = prompt->form.arena = &prompt->dialog.arena;
    prompt->submit = submit;
    return prompt;
}
