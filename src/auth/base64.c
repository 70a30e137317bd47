#include "auth/base64.h"

#include <limits.h>
#include <openssl/evp.h>

void base64_encode(Buf *out, const void *bytes, size_t length)
{
    unsigned char *room = (unsigned char *)buf_reserve(out, (length + 2) / 3 * 4 + 1);
    buf_commit(out, (size_t)EVP_EncodeBlock(room, bytes, (int)length));
}

bool base64_decode(Buf *out, const char *text, size_t length)
{
    if (length % 4 || length > INT_MAX)
        return false;
    unsigned char *room = (unsigned char *)buf_reserve(out, length / 4 * 3 + 1);
    int written = EVP_DecodeBlock(room, (const unsigned char *)text, (int)length);
    bool sound = written >= 0 && (size_t)written == length / 4 * 3;
    /* OpenSSL counts the padding as bytes. */
    int padding = length ? (text[length - 1] == '=') + (text[length - 2] == '=') : 0;
    buf_commit(out, sound ? (size_t)(written - padding) : 0);
    return sound;
}
