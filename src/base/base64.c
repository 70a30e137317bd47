#include "base/base64.h"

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

static void replace_all(Buf *text, size_t start, char old, char new)
{
    for (size_t i = start; i < text->length; i++)
        if (text->data[i] == old)
            text->data[i] = new;
}

void base64url_encode(Buf *out, const void *bytes, size_t length)
{
    size_t start = out->length;
    base64_encode(out, bytes, length);
    replace_all(out, start, '+', '-');
    replace_all(out, start, '/', '_');
    while (out->length > start && out->data[out->length - 1] == '=')
        out->data[--out->length] = '\0';
}

bool base64url_decode(Buf *out, const char *text, size_t length)
{
    Buf standard = {0};
    buf_append(&standard, text, length);
    replace_all(&standard, 0, '-', '+');
    replace_all(&standard, 0, '_', '/');
    while (standard.length % 4)
        buf_putc(&standard, '=');
    bool sound = base64_decode(out, buf_text(&standard), standard.length);
    buf_free(&standard);
    return sound;
}
