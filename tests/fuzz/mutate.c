#include "fuzz.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const EDGES[] = {
    "0",
    "1",
    "2",
    "3",
    "-1",
    "101",
    "65536",
    "2147483647",
    "2147483648",
    "9007199254740992",
    "9223372036854775807",
    "9223372036854775808",
    "1e999",
    "0.5",
};

typedef struct Span {
    size_t start, end;
} Span;

static size_t draw(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

static size_t replace(uint8_t *data, size_t length, size_t room, Span span, const void *bytes, size_t count)
{
    size_t total = length - (span.end - span.start) + count;
    if (total > room)
        return 0;
    memmove(data + span.start + count, data + span.end, length - span.end);
    memcpy(data + span.start, bytes, count);
    return total;
}

/* With its line end. */
static Span draw_line(const uint8_t *data, size_t length, unsigned *seed)
{
    size_t start = length ? draw(seed, length) : 0, end = start;
    while (start > 0 && data[start - 1] != '\n')
        start--;
    while (end < length && data[end] != '\n')
        end++;
    return (Span){start, MIN_OF(end + 1, length)};
}

size_t mutate_number(uint8_t *data, size_t length, size_t room, unsigned seed)
{
    size_t start = length ? draw(&seed, length) : 0;
    while (start < length && !isdigit(data[start]))
        start++;
    size_t end = start;
    while (start > 0 && isdigit(data[start - 1]))
        start--;
    while (end < length && isdigit(data[end]))
        end++;
    const char *edge = EDGES[draw(&seed, COUNT_OF(EDGES))];
    return start == end ? 0 : replace(data, length, room, (Span){start, end}, edge, strlen(edge));
}

/* Drops a line, or copies it to another place. */
size_t mutate_lines(uint8_t *data, size_t length, size_t room, unsigned seed)
{
    Span line = draw_line(data, length, &seed);
    if (draw(&seed, 2))
        return replace(data, length, room, line, "", 0);
    size_t place = draw_line(data, length, &seed).start;
    Buf copy = {0};
    buf_append(&copy, data + line.start, line.end - line.start);
    size_t total = replace(data, length, room, (Span){place, place}, buf_text(&copy), copy.length);
    buf_free(&copy);
    return total;
}

typedef struct Place {
    cJSON *parent, *value;
} Place;

typedef LIST(Place) Places;

static void find_places(Arena *arena, cJSON *parent, Places *places)
{
    for (cJSON *value = parent->child; value; value = value->next) {
        LIST_ADD(arena, *places, (Place){parent, value});
        find_places(arena, value, places);
    }
}

static cJSON *stand_in(const Places *places, const cJSON *value, unsigned *seed)
{
    static const char *const EMPTY[] = {"null", "[]", "{}", "\"\"", "true", "false"};
    if (draw(seed, 3) == 0)
        return cJSON_Parse(EMPTY[draw(seed, COUNT_OF(EMPTY))]);
    if (cJSON_IsNumber(value))
        return cJSON_Parse(EDGES[draw(seed, COUNT_OF(EDGES))]);
    size_t other = draw(seed, places->count);
    while (places->items[other].value->type != value->type)
        other = (other + 1) % places->count;
    return cJSON_Duplicate(places->items[other].value, true);
}

static void change_value(cJSON *root, unsigned *seed)
{
    Arena arena = {0};
    Places places = {0};
    find_places(&arena, root, &places);
    if (places.count) {
        Place place = places.items[draw(seed, places.count)];
        cJSON *other = stand_in(&places, place.value, seed);
        if (cJSON_IsObject(place.parent))
            cJSON_ReplaceItemInObjectCaseSensitive(place.parent, place.value->string, other);
        else if (draw(seed, 2))
            cJSON_AddItemToArray(place.parent, other);
        else
            cJSON_ReplaceItemViaPointer(place.parent, place.value, other);
    }
    arena_free(&arena);
}

size_t mutate_json(uint8_t *data, size_t length, size_t room, unsigned seed)
{
    Span span = {0, length};
    cJSON *root = json_parse((const char *)data, length, "", NULL);
    if (!root) {
        span = draw_line(data, length, &seed);
        root = json_parse((const char *)data + span.start, span.end - span.start, "", NULL);
    }
    if (!root)
        return 0;
    for (size_t changes = 1 + draw(&seed, 4); changes > 0; changes--)
        change_value(root, &seed);
    char *text = cJSON_PrintUnformatted(root);
    size_t count = strlen(text);
    text[count] = '\n';
    size_t total = replace(data, length, room, span, text, count + 1);
    cJSON_free(text);
    cJSON_Delete(root);
    return total;
}
