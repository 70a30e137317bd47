#include "sources/recording/patch.h"

#include <string.h>

#define LOOKAHEAD 8 /* elements; a longer run that comes or goes is written as changes in place */

typedef struct Span {
    const char *text;
    size_t length;
} Span;

typedef struct Item {
    Span key; /* with its quotes; empty in an array */
    Span value;
} Item;

typedef LIST(Item) Items;

static void put_patch(Buf *out, Span before, Span after);

static bool same(Span a, Span b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* The key or value that starts here. */
static Span span_at(const char *start)
{
    const char *at = start;
    for (int depth = 0;; at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else if (*at == '[' || *at == '{') {
            depth++;
        } else if (((*at == ']' || *at == '}') && depth-- == 0) || ((*at == ',' || *at == ':') && !depth)) {
            return (Span){start, (size_t)(at - start)};
        }
    }
}

static Items items_of(Arena *arena, Span container)
{
    Items items = {0};
    for (const char *at = container.text + 1; at < container.text + container.length - 1;) {
        Item item = {{at, 0}, span_at(at)};
        if (*container.text == '{')
            item = (Item){item.value, span_at(at + item.value.length + 1)};
        LIST_ADD(arena, items, item);
        at = item.value.text + item.value.length + 1;
    }
    return items;
}

static void put_comma(Buf *out)
{
    char last = out->data[out->length - 1];
    if (last != '{' && last != '[')
        buf_putc(out, ',');
}

static void put_key(Buf *out, Span key)
{
    put_comma(out);
    buf_printf(out, "%.*s:", (int)key.length, key.text);
}

static void put_position(Buf *out, const char *sign, size_t position)
{
    put_comma(out);
    buf_printf(out, "\"%s%zu\":", sign, position);
}

static Span member(const Items *object, Span key)
{
    FOR_EACH (const Item, item, *object)
        if (same(item->key, key))
            return item->value;
    return (Span){"", 0};
}

static void put_members(Buf *out, const Items *before, const Items *after)
{
    FOR_EACH (const Item, item, *after) {
        Span old = member(before, item->key);
        if (!same(old, item->value)) {
            put_key(out, item->key);
            put_patch(out, old, item->value);
        }
    }
    FOR_EACH (const Item, item, *before)
        if (!member(after, item->key).length) {
            put_key(out, item->key);
            buf_puts(out, "null");
        }
}

/* How far after `from` the list has this value, or 0. */
static size_t distance_to(const Items *list, size_t from, Span value)
{
    for (size_t ahead = 1; ahead <= LOOKAHEAD && from + ahead < list->count; ahead++)
        if (same(list->items[from + ahead].value, value))
            return ahead;
    return 0;
}

static void put_insertion(Buf *out, size_t position, const Item *items, size_t count)
{
    put_position(out, "+", position);
    buf_putc(out, '[');
    for (size_t i = 0; i < count; i++) {
        put_comma(out);
        buf_append(out, items[i].value.text, items[i].value.length);
    }
    buf_putc(out, ']');
}

static void put_elements(Buf *out, const Items *before, const Items *after)
{
    size_t old = 0, new = 0;
    while (old < before->count) {
        Span was = before->items[old].value;
        bool equal = new < after->count &&same(was, after->items[new].value);
        size_t inserted = equal ? 0 : distance_to(after, new, was);
        if (equal) {
            old++;
            new ++;
        } else if (new == after->count || distance_to(before, old, after->items[new].value)) {
            put_position(out, "-", old++);
            buf_puts(out, "null");
        } else if (inserted) {
            put_insertion(out, old, &after->items[new], inserted);
            new += inserted;
        } else {
            put_position(out, "", old++);
            put_patch(out, was, after->items[new ++].value);
        }
    }
    if (new < after->count)
        put_insertion(out, old, &after->items[new], after->count - new);
}

static void put_patch(Buf *out, Span before, Span after)
{
    char kind = *after.text;
    size_t start = out->length;
    if (kind == *before.text && (kind == '{' || kind == '[')) {
        Arena arena = {0};
        Items old = items_of(&arena, before), new = items_of(&arena, after);
        buf_putc(out, '{');
        (kind == '{' ? put_members : put_elements)(out, &old, &new);
        buf_putc(out, '}');
        arena_free(&arena);
        if (kind == '{' || out->length - start < after.length)
            return;
        out->length = start;
    }
    buf_append(out, after.text, after.length);
}

static Span object_in(const Buf *text)
{
    return (Span){text->data, (size_t)(strrchr(text->data, '}') + 1 - text->data)};
}

void patch_write(Buf *out, const Buf *before, const Buf *after)
{
    put_patch(out, object_in(before), object_in(after));
}
