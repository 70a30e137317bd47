/* Java's own format, which OpenSSL does not read: a header, entries, and a SHA-1 seal over both.
 * JCEKS is the same, but for its magic number, the cipher of its keys, and one more kind of entry. */
#include "auth/store_formats.h"

#include <openssl/md5.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>
#include <string.h>

#define SEAL_PHRASE "Mighty Aphrodite"

enum {
    ENTRY_KEY = 1,
    ENTRY_CERTIFICATE = 2,
    ENTRY_SECRET = 3,
    DATE_SIZE = 8,
    HALF_SALT = 4,
    DES3_KEY_SIZE = 24,
    MOST_ITERATIONS = 1000000, /* keytool uses 200,000 */
};

typedef struct Span {
    const unsigned char *bytes; /* NULL once more was taken than it had */
    size_t length;
} Span;

typedef struct Sha1 {
    unsigned char bytes[SHA_DIGEST_LENGTH];
} Sha1;

static Span take(Span *in, size_t length)
{
    if (!in->bytes || length > in->length)
        return *in = (Span){0};
    Span taken = {in->bytes, length};
    *in = (Span){in->bytes + length, in->length - length};
    return taken;
}

static uint32_t take_number(Span *in, size_t size)
{
    Span taken = take(in, size);
    uint32_t number = 0;
    for (size_t i = 0; i < taken.length; i++)
        number = number << 8 | taken.bytes[i];
    return number;
}

static Span take_counted(Span *in, size_t count_size)
{
    return take(in, take_number(in, count_size));
}

/* SHA-1 of the password in UTF-16, a phrase, and the bytes. */
static Sha1 digest(const char *password, const char *phrase, Span span)
{
    int size = 0;
    unsigned char *wide = OPENSSL_utf82uni(password, -1, NULL, &size);
    Buf all = {0};
    if (wide)
        buf_append(&all, wide, (size_t)size - 2); /* less its terminator */
    buf_puts(&all, phrase);
    buf_append(&all, span.bytes, span.length);
    Sha1 result = {0};
    SHA1((const unsigned char *)all.data, all.length, result.bytes);
    OPENSSL_free(wide);
    buf_free(&all);
    return result;
}

static bool matches(Sha1 computed, Span stored)
{
    return stored.length == sizeof computed && CRYPTO_memcmp(&computed, stored.bytes, sizeof computed) == 0;
}

/* A salt, the key under a stream of digests that starts from the salt, and a digest of the key. */
static EVP_PKEY *unmask_key(Arena *arena, Span in, const char *password)
{
    if (in.length <= 2 * sizeof(Sha1))
        return NULL;
    Span seed = take(&in, sizeof(Sha1)), masked = take(&in, in.length - sizeof(Sha1));
    unsigned char *plain = arena_alloc(arena, masked.length, 1);
    Sha1 mask;
    for (size_t i = 0; i < masked.length; i++) {
        if (i % sizeof mask == 0) {
            mask = digest(password, "", seed);
            seed.bytes = mask.bytes;
        }
        plain[i] = masked.bytes[i] ^ mask.bytes[i % sizeof mask];
    }
    Span key = {plain, masked.length};
    return matches(digest(password, "", key), in) ? d2i_AutoPrivateKey(NULL, &key.bytes, (long)key.length)
                                                  : NULL;
}

/* Each half of the salt is stretched with MD5 into one half of a triple DES key and its IV. */
static bool stretch(const PBEPARAM *recipe, const char *password, unsigned char *out)
{
    long iterations = ASN1_INTEGER_get(recipe->iter);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool sound = context && EVP_DigestInit_ex(context, EVP_md5(), NULL) &&
                 ASN1_STRING_length(recipe->salt) == 2 * HALF_SALT && iterations > 0 &&
                 iterations <= MOST_ITERATIONS;
    for (size_t half = 0; sound && half < 2; half++) {
        Span input = {ASN1_STRING_get0_data(recipe->salt) + half * HALF_SALT, HALF_SALT};
        unsigned char *output = out + half * MD5_DIGEST_LENGTH;
        for (long i = 0; sound && i < iterations; i++) {
            sound = EVP_DigestInit_ex(context, NULL, NULL) &&
                    EVP_DigestUpdate(context, input.bytes, input.length) &&
                    EVP_DigestUpdate(context, password, strlen(password)) &&
                    EVP_DigestFinal_ex(context, output, NULL);
            input = (Span){output, MD5_DIGEST_LENGTH};
        }
    }
    EVP_MD_CTX_free(context);
    return sound;
}

static EVP_PKEY *decrypt_key(Arena *arena, const ASN1_TYPE *parameter, Span in, const char *password)
{
    PBEPARAM *recipe = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), parameter);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    unsigned char secret[2 * MD5_DIGEST_LENGTH];
    unsigned char *plain = arena_alloc(arena, in.length + EVP_MAX_BLOCK_LENGTH, 1);
    int length = 0, rest = 0;
    bool opened = recipe && cipher && stretch(recipe, password, secret) &&
                  EVP_DecryptInit_ex(cipher, EVP_des_ede3_cbc(), NULL, secret, secret + DES3_KEY_SIZE) &&
                  EVP_DecryptUpdate(cipher, plain, &length, in.bytes, (int)in.length) &&
                  EVP_DecryptFinal_ex(cipher, plain + length, &rest);
    EVP_CIPHER_CTX_free(cipher);
    PBEPARAM_free(recipe);
    return opened ? d2i_AutoPrivateKey(NULL, &(const unsigned char *){plain}, (long)length + rest) : NULL;
}

static bool read_key(StoreReading *reading, Span der)
{
    X509_SIG *wrapper = der.bytes ? d2i_X509_SIG(NULL, &der.bytes, (long)der.length) : NULL;
    if (!wrapper)
        return false;
    const ASN1_OCTET_STRING *octets = NULL;
    const X509_ALGOR *algorithm = NULL;
    X509_SIG_get0(wrapper, &algorithm, &octets);
    Span masked = {ASN1_STRING_get0_data(octets), (size_t)ASN1_STRING_length(octets)};
    const char *password = reading->key_password ? reading->key_password : "";
    /* Only the cipher of JCEKS has parameters. */
    bool is_encrypted = algorithm->parameter && ASN1_TYPE_get(algorithm->parameter) == V_ASN1_SEQUENCE;
    store_add_key(reading, is_encrypted ? decrypt_key(&reading->arena, algorithm->parameter, masked, password)
                                        : unmask_key(&reading->arena, masked, password));
    X509_SIG_free(wrapper);
    return true;
}

static bool read_entry(StoreReading *reading, Span *in, uint32_t version)
{
    uint32_t kind = take_number(in, 4), certificates = 1;
    take_counted(in, 2); /* the alias */
    take(in, DATE_SIZE);
    if (kind == ENTRY_KEY) {
        Span key = take_counted(in, 4);
        if (reading->wants_keys && !read_key(reading, key))
            return false;
        certificates = take_number(in, 4);
    } else if (kind != ENTRY_CERTIFICATE) {
        return false;
    }
    for (; certificates; certificates--) {
        if (version > 1)
            take_counted(in, 2); /* the type, "X.509" */
        Span der = take_counted(in, 4);
        if (!der.bytes || !store_add_certificate(reading, der.bytes, der.length))
            return false;
    }
    return in->bytes != NULL;
}

bool store_read_jks(StoreReading *reading, const Buf *bytes, Error *error)
{
    Span whole = {(const unsigned char *)bytes->data, bytes->length}, in = whole;
    take(&in, 4); /* the magic number */
    uint32_t version = take_number(&in, 4);
    bool sound = version == 1 || version == 2;
    for (uint32_t left = take_number(&in, 4); sound && left; left--) {
        /* Such an entry is a Java object, whose end only Java can find. */
        if (take_number(&(Span){in.bytes, in.length}, 4) == ENTRY_SECRET)
            return FAIL(
                error, STATUS_BAD_INPUT,
                "holds a symmetric key; convert it with keytool -importkeystore -deststoretype PKCS12");
        sound = read_entry(reading, &in, version);
    }
    Span sealed = {whole.bytes, whole.length - in.length}, seal = take(&in, sizeof(Sha1));
    if (!sound || !seal.bytes)
        return FAIL(error, STATUS_BAD_INPUT, "is a JKS store that is damaged or cut short");
    /* As in Java, a store may be read without its password, and is then not checked. */
    if (reading->password && !matches(digest(reading->password, SEAL_PHRASE, sealed), seal))
        return FAIL(error, STATUS_BAD_INPUT, "does not open with the password given");
    return true;
}
