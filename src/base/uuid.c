#include "base/uuid.h"

#include "base/base64.h"

#include <string.h>

#define SPELLED_LENGTH 22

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
    Buf text = {0};
    base64url_encode(&text, id.bytes, sizeof id.bytes);
    memcpy(out.text, text.data, text.length);
    buf_free(&text);
    return out;
}

bool uuid_parse(const char *text, Uuid *id)
{
    *id = (Uuid){0};
    Buf bytes = {0};
    bool sound = text && strlen(text) == SPELLED_LENGTH && !strpbrk(text, "+/=") &&
                 base64url_decode(&bytes, text, SPELLED_LENGTH) && bytes.length == sizeof id->bytes;
    if (sound)
        memcpy(id->bytes, bytes.data, bytes.length);
    buf_free(&bytes);
    return sound;
}
