#include "sources/recording/patch.h"

#include "base/mem.h"
#include "base/parse.h"

#include <stdlib.h>

enum {
    MOST_MEMBERS = 256, /* each edit searches them; no object of a frame has a tenth as many */
};

static bool patch_elements(cJSON *array, cJSON *patch);

static bool goes_inside(const cJSON *value, const cJSON *patch)
{
    return cJSON_IsObject(patch) && (cJSON_IsObject(value) || cJSON_IsArray(value));
}

static bool patch_inside(cJSON *value, cJSON *patch)
{
    return cJSON_IsArray(value) ? patch_elements(value, patch) : patch_apply(value, patch);
}

static void move_first(cJSON *from, cJSON *to)
{
    cJSON_AddItemToArray(to, cJSON_DetachItemViaPointer(from, from->child));
}

/* Moves the first of the old elements, or what takes its place, to the end of the array. */
static bool edit_element(cJSON *array, cJSON *old, cJSON *patch, char sign)
{
    cJSON *edit = patch->child;
    if (sign == '+') {
        while (cJSON_IsArray(edit) && edit->child)
            move_first(edit, array);
        return cJSON_IsArray(edit);
    }
    if (!old->child)
        return false;
    if (sign != '-' && goes_inside(old->child, edit)) {
        bool fits = patch_inside(old->child, edit);
        move_first(old, array);
        return fits;
    }
    cJSON_DeleteItemFromArray(old, 0);
    if (sign != '-')
        move_first(patch, array);
    return true;
}

static int compare_edits(const void *left, const void *right)
{
    const char *a = (*(cJSON *const *)left)->string, *b = (*(cJSON *const *)right)->string;
    int order = COMPARE(strtoll(a + (*a == '-'), NULL, 10), strtoll(b + (*b == '-'), NULL, 10));
    return order ? order : (*b == '+') - (*a == '+');
}

/* A tool that rewrites JSON may have put the keys in any order. */
static void sort_edits(cJSON *patch)
{
    size_t count = (size_t)cJSON_GetArraySize(patch);
    cJSON **edits = xcalloc(count, sizeof(cJSON *));
    for (size_t i = 0; i < count; i++)
        edits[i] = cJSON_DetachItemViaPointer(patch, patch->child);
    sort_items(edits, count, sizeof(cJSON *), compare_edits);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(patch, edits[i]);
    free(edits);
}

/* The array is rebuilt in one pass, since cJSON finds a position by counting from the start. */
static bool patch_elements(cJSON *array, cJSON *patch)
{
    cJSON old = {.type = cJSON_Array, .child = array->child};
    array->child = NULL;
    sort_edits(patch);
    bool fits = true;
    for (int64_t reached = 0, position; fits && patch->child;) {
        const cJSON *edit = patch->child;
        char sign = *edit->string;
        fits = parse_int(edit->string + (sign == '+' || sign == '-'), reached, INT32_MAX, &position);
        for (; fits && reached < position && old.child; reached++)
            move_first(&old, array);
        fits = fits && reached == position && edit_element(array, &old, patch, sign);
        reached += sign != '+';
        if (patch->child == edit)
            cJSON_DeleteItemFromArray(patch, 0);
    }
    while (old.child)
        move_first(&old, array);
    return fits;
}

bool patch_apply(cJSON *object, cJSON *patch)
{
    if (!cJSON_IsObject(object) || !cJSON_IsObject(patch) || cJSON_GetArraySize(object) > MOST_MEMBERS ||
        cJSON_GetArraySize(patch) > MOST_MEMBERS)
        return false;
    for (cJSON *edit = patch->child, *next; edit; edit = next) {
        next = edit->next;
        cJSON *old = cJSON_GetObjectItemCaseSensitive(object, edit->string);
        if (goes_inside(old, edit)) {
            if (!patch_inside(old, edit))
                return false;
            continue;
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(object, old));
        /* It keeps its key, and an object is a list like any other. */
        if (!cJSON_IsNull(edit))
            cJSON_AddItemToArray(object, cJSON_DetachItemViaPointer(patch, edit));
    }
    return true;
}
