#include "cli/stray.h"

#include "base/text.h"
#include "config/keys.h"

#include <string.h>
#include <unistd.h>

size_t stray_position(const Invocation *call, const char *word)
{
    size_t index = 0;
    while (index < call->word_count && call->words[index] != word)
        index++;
    return index + 1;
}

const char *stray_assignment(const char *word, const char *previous)
{
    if (text_equal(previous, "-X") || text_equal(previous, "--set"))
        return word;
    if (text_starts_with(word, "--set="))
        return word + strlen("--set=");
    return text_starts_with(word, "-X") ? word + strlen("-X") : NULL;
}

bool stray_follows_secret(const Invocation *call, const char *word)
{
    size_t index = stray_position(call, word) - 1;
    const char *assignment =
        index > 0 ? stray_assignment(call->words[index - 1], index > 1 ? call->words[index - 2] : NULL)
                  : NULL;
    Arena arena = {0};
    bool secret = assignment && !keys_is_public(arena_strndup(&arena, assignment, strcspn(assignment, "=")));
    arena_free(&arena);
    return secret;
}

bool stray_is_secret_setting(const char *word)
{
    size_t length = strcspn(word, "=/ ");
    return word[length] == '=' && keys_hold_a_secret(word) && access(word, F_OK) != 0;
}

bool stray_check_file(const Invocation *call, const char *word, Error *error)
{
    if (stray_is_secret_setting(word))
        return FAIL(error, STATUS_BAD_INPUT, "argument %zu is a setting with a secret; give that with -X",
                    stray_position(call, word));
    return !stray_follows_secret(call, word) || text_equal(word, "-") || access(word, F_OK) == 0 ||
           FAIL(
               error, STATUS_BAD_INPUT,
               "argument %zu names no file; if it belongs to the -X before it, write 'KEY=VALUE' as one word",
               stray_position(call, word));
}
