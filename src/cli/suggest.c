#include "cli/suggest.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_WORD = 48,
    FURTHEST = 2, /* edits */
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t least = MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN_OF(least, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                least = MIN_OF(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    return cost[a_length][b_length];
}

void suggest_consider(Suggestion *suggestion, const char *name)
{
    size_t typed_length = strlen(suggestion->typed);
    size_t name_length = strlen(name);
    if (typed_length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, name, name_length);
    bool mistyped = distance <= FURTHEST && distance * 3 <= MAX_OF(typed_length, name_length);
    bool shortened = typed_length > 2 && text_contains(name, suggestion->typed);
    if ((mistyped || shortened) && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

ShortText suggest_typed(const Suggestion *suggestion, size_t position)
{
    ShortText name;
    if (suggestion->nearest)
        snprintf(name.text, sizeof name.text, "'%s'", suggestion->typed);
    else
        snprintf(name.text, sizeof name.text, "(argument %zu)", position);
    return name;
}

ShortText suggest_text(const Suggestion *suggestion, const char *prefix, const char *otherwise)
{
    ShortText advice;
    if (suggestion->nearest)
        snprintf(advice.text, sizeof advice.text, "did you mean '%s%s'?", prefix, suggestion->nearest);
    else
        snprintf(advice.text, sizeof advice.text, "%s", otherwise);
    return advice;
}
