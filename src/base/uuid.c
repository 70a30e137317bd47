#include "base/uuid.h"

#include <string.h>

enum {
    SPELLED_LENGTH = 22,
    UUID_BITS = 128,
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

bool uuid_equal(Uuid a, Uuid b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

bool uuid_known(Uuid id)
{
    return !uuid_equal(id, (Uuid){0});
}

bool uuid_conflict(Uuid a, Uuid b)
{
    return uuid_known(a) && uuid_known(b) && !uuid_equal(a, b);
}

ShortText uuid_format(Uuid id)
{
    ShortText out = {0};
    for (int i = 0; i < SPELLED_LENGTH; i++) {
        int digit = 0;
        for (int bit = i * 6; bit < i * 6 + 6; bit++)
            digit = digit << 1 | (bit < UUID_BITS && id.bytes[bit / 8] >> (7 - bit % 8) & 1);
        out.text[i] = alphabet[digit];
    }
    return out;
}

bool uuid_parse(const char *text, Uuid *id)
{
    *id = (Uuid){0};
    if (!text || strlen(text) != SPELLED_LENGTH || strspn(text, alphabet) != SPELLED_LENGTH)
        return false;
    for (int bit = 0; bit < UUID_BITS; bit++) {
        long digit = strchr(alphabet, text[bit / 6]) - alphabet;
        id->bytes[bit / 8] |= (uint8_t)((digit >> (5 - bit % 6) & 1) << (7 - bit % 8));
    }
    return true;
}
