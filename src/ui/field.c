#include "ui/field.h"

#include "base/decode.h"
#include "base/text.h"

#include <string.h>

static bool insert(TextField *field, uint32_t character)
{
    Buf encoded = {0};
    decode_put_utf8(&encoded, character);
    size_t length = strlen(field->text);
    bool fits = length + encoded.length < sizeof field->text;
    if (fits) {
        char *at = field->text + field->caret;
        memmove(at + encoded.length, at, length - field->caret + 1);
        memcpy(at, buf_text(&encoded), encoded.length);
        field->caret += encoded.length;
    }
    buf_free(&encoded);
    return fits;
}

static void erase(TextField *field, size_t from, size_t to)
{
    memmove(field->text + from, field->text + to, strlen(field->text + to) + 1);
    field->caret = from;
}

static size_t character_before(const TextField *field)
{
    size_t at = field->caret;
    while (at > 0 && (field->text[--at] & 0xc0) == 0x80)
        continue;
    return at;
}

static size_t character_after(const TextField *field)
{
    const char *at = field->text + field->caret;
    if (*at)
        text_next(&at);
    return (size_t)(at - field->text);
}

static size_t word_before(const TextField *field)
{
    size_t at = field->caret;
    while (at > 0 && field->text[at - 1] == ' ')
        at--;
    while (at > 0 && field->text[at - 1] != ' ')
        at--;
    return at;
}

void field_set(TextField *field, const char *text)
{
    *field = (TextField){0};
    while (*text) {
        uint32_t character = text_next(&text);
        if (!insert(field, character == TEXT_INVALID ? 0xfffd : character))
            return;
    }
}

bool field_edit(TextField *field, InputKey key)
{
    if (key_is_text(key))
        return insert(field, key.code);
    switch (key.code) {
    case INPUT_LEFT:
        field->caret = character_before(field);
        break;
    case INPUT_RIGHT:
        field->caret = character_after(field);
        break;
    case INPUT_HOME:
    case CONTROL('A'):
        field->caret = 0;
        break;
    case INPUT_END:
    case CONTROL('E'):
        field->caret = strlen(field->text);
        break;
    case INPUT_BACKSPACE:
        erase(field, character_before(field), field->caret);
        break;
    case INPUT_DELETE:
        erase(field, field->caret, character_after(field));
        break;
    case CONTROL('W'):
        erase(field, word_before(field), field->caret);
        break;
    case CONTROL('U'):
        erase(field, 0, field->caret);
        break;
    default:
        break;
    }
    return true;
}

void field_draw(const TextField *field, Canvas *canvas, Rect area, Line label, bool typing)
{
    Line text = canvas_line(canvas);
    line_put(&text, STYLE_PLAIN, arena_strndup(canvas->arena, field->text, field->caret));
    int caret = line_width(&text);
    line_put(&text, STYLE_PLAIN, field->text + field->caret);

    line_clip(&label, area.width * 2 / 3);
    int start = line_width(&label), room = area.width - start;
    int skipped = typing ? MAX_OF(0, MIN_OF(caret, caret - room + 2)) : 0;
    if (skipped < line_width(&text) && text.cells.items[skipped].character == CELL_SPILL)
        skipped++;
    for (int i = skipped; i < line_width(&text); i++)
        LIST_ADD(label.arena, label.cells, text.cells.items[i]);
    canvas_draw(canvas, area, 0, label);
    if (typing && area.height > 0 && room > 0) {
        canvas->caret_x = area.x + start + caret - skipped;
        canvas->caret_y = area.y;
    }
}
