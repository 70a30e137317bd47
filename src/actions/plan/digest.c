#include "actions/plan/digest.h"

#include "base/buf.h"
#include "base/mem.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

enum {
    ID_BYTES = 6,
};

typedef LIST(const cJSON *) Members;

static void encode(Arena *arena, const cJSON *value, Buf *out);

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static void encode_string(const char *text, Buf *out)
{
    buf_putc(out, 's');
    buf_append(out, text, strlen(text) + 1);
}

/* The double's bits, highest first: the same on every machine and in every locale. */
static void encode_number(double number, Buf *out)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    buf_putc(out, 'd');
    for (int shift = 56; shift >= 0; shift -= 8)
        buf_putc(out, (char)(bits >> shift));
}

static void encode_object(Arena *arena, const cJSON *object, const char *left_out, Buf *out)
{
    Members members = {0};
    for (const cJSON *member = object->child; member; member = member->next)
        if (!left_out || strcmp(member->string, left_out) != 0)
            LIST_ADD(arena, members, member);
    LIST_SORT(members, compare_keys);

    buf_putc(out, '{');
    FOR_EACH (const cJSON *, member, members) {
        encode_string((*member)->string, out);
        encode(arena, *member, out);
    }
    buf_putc(out, '}');
}

static void encode(Arena *arena, const cJSON *value, Buf *out)
{
    if (cJSON_IsObject(value)) {
        encode_object(arena, value, NULL, out);
    } else if (cJSON_IsArray(value)) {
        buf_putc(out, '[');
        for (const cJSON *element = value->child; element; element = element->next)
            encode(arena, element, out);
        buf_putc(out, ']');
    } else if (cJSON_IsString(value)) {
        encode_string(value->valuestring, out);
    } else if (cJSON_IsNumber(value)) {
        encode_number(value->valuedouble, out);
    } else if (cJSON_IsBool(value)) {
        buf_putc(out, cJSON_IsTrue(value) ? 't' : 'f');
    } else {
        buf_putc(out, 'n');
    }
}

ShortText plan_digest(const cJSON *document)
{
    Arena arena = {0};
    Buf content = {0};
    encode_object(&arena, document, "id", &content);
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(content.data, content.length, digest, NULL, EVP_sha256(), NULL))
        die("OpenSSL cannot compute SHA-256");
    buf_free(&content);
    arena_free(&arena);

    ShortText id = {0};
    for (size_t i = 0; i < ID_BYTES; i++)
        snprintf(id.text + 2 * i, 3, "%02x", digest[i]);
    return id;
}
