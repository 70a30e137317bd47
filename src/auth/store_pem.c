/* PEM as Java takes it: whatever stands between the blocks is ignored, and so is all spacing within one. */
#include "auth/store_formats.h"

#include "base/base64.h"

#include <ctype.h>
#include <openssl/pem.h>
#include <string.h>

#define BEGIN "-----BEGIN "
#define END "-----END "
#define DASHES "-----"

typedef struct Block {
    const char *label;
    const char
        *cipher; /* from the DEK-Info header of a key that is encrypted in OpenSSL's old way, or NULL */
    const char *base64;
} Block;

/* Windows saves text as UTF-16. PEM is ASCII, so dropping the zero bytes reads either byte order. */
static const char *without_zeroes(Arena *arena, const Buf *bytes)
{
    char *text = arena_alloc(arena, bytes->length + 1, 1), *out = text;
    for (size_t i = 0; i < bytes->length; i++)
        if (bytes->data[i])
            *out++ = bytes->data[i];
    return text;
}

static const char *without_spacing(Arena *arena, const char *text)
{
    char *packed = arena_alloc(arena, strlen(text) + 1, 1), *out = packed;
    for (; *text; text++)
        if (!isspace((unsigned char)*text))
            *out++ = *text;
    return packed;
}

/* `*at` is at a BEGIN line, and moves past the block. False if it has no end. */
static bool take_block(Arena *arena, const char **at, Block *block)
{
    static const char header[] = "DEK-Info:";
    const char *label = *at + strlen(BEGIN), *label_end = strstr(label, DASHES);
    const char *end = label_end ? strstr(label_end + strlen(DASHES), DASHES) : NULL;
    if (!end || strncmp(end, END, strlen(END)) != 0)
        return false;
    *block = (Block){.label = arena_strndup(arena, label, (size_t)(label_end - label))};
    const char *body = label_end + strlen(DASHES);
    body = arena_strndup(arena, body, (size_t)(end - body));
    const char *cipher = strstr(body, header);
    if (cipher) {
        cipher += strlen(header);
        cipher += strspn(cipher, " \t");
        size_t length = strcspn(cipher, " \t\r\n");
        block->cipher = arena_strndup(arena, cipher, length);
        body = cipher + length;
    }
    block->base64 = without_spacing(arena, body);
    *at = end + strlen(END);
    return true;
}

/* Without this, OpenSSL would ask at the terminal. */
static int give_password(char *room, int size, int writing, void *context)
{
    (void)writing;
    const StoreReading *reading = context;
    int length = reading->key_password ? snprintf(room, (size_t)size, "%s", reading->key_password) : -1;
    return length < size ? length : -1;
}

static bool is_affordable(StoreReading *reading, const Block *block)
{
    Buf der = {0};
    base64_decode(&der, block->base64, strlen(block->base64));
    const unsigned char *at = (const unsigned char *)buf_text(&der);
    X509_SIG *key = d2i_X509_SIG(NULL, &at, (long)der.length);
    bool affordable = store_affords_key(reading, key);
    X509_SIG_free(key);
    buf_free(&der);
    return affordable;
}

static bool add_key(StoreReading *reading, const Block *block)
{
    bool encrypted = block->cipher || strstr(block->label, "ENCRYPTED");
    if (encrypted && !is_affordable(reading, block))
        return false;
    if (encrypted)
        store_allow_old_ciphers();
    Buf text = {0};
    buf_printf(&text, BEGIN "%s" DASHES "\n", block->label);
    if (block->cipher)
        buf_printf(&text, "Proc-Type: 4,ENCRYPTED\nDEK-Info: %s\n\n", block->cipher);
    for (size_t at = 0, length = strlen(block->base64); at < length; at += 64)
        buf_printf(&text, "%.64s\n", block->base64 + at);
    buf_printf(&text, END "%s" DASHES "\n", block->label);

    BIO *in = BIO_new_mem_buf(text.data, (int)text.length);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(in, NULL, give_password, reading);
    BIO_free(in);
    buf_free(&text);
    store_add_key(reading, key);
    return key || encrypted;
}

static bool add_certificate(StoreReading *reading, const Block *block)
{
    Buf der = {0};
    bool sound = base64_decode(&der, block->base64, strlen(block->base64)) &&
                 store_add_certificate(reading, der.data, der.length);
    buf_free(&der);
    return sound;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool store_read_pem(StoreReading *reading, const Buf *bytes, Error *error)
{
    const char *at = strstr(without_zeroes(&reading->arena, bytes), BEGIN);
    if (!at)
        return FAIL(error, STATUS_BAD_INPUT, "is not PEM, PKCS12 or JKS");
    for (int number = 1; at; at = strstr(at, BEGIN), number++) {
        Block block;
        if (!take_block(&reading->arena, &at, &block))
            return FAIL(error, STATUS_BAD_INPUT, "is cut short: PEM block %d has no END line", number);
        if (ends_with(block.label, "CERTIFICATE") && !add_certificate(reading, &block))
            return FAIL(error, STATUS_BAD_INPUT, "has a damaged certificate in PEM block %d", number);
        if (reading->wants_keys && ends_with(block.label, "PRIVATE KEY") && !add_key(reading, &block))
            return FAIL(error, STATUS_BAD_INPUT, "has a private key that cannot be read in PEM block %d",
                        number);
    }
    return true;
}
