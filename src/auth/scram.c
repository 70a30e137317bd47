#include "auth/scram.h"

#include "auth/credentials.h"
#include "base/base64.h"
#include "base/parse.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <string.h>

#define NO_CHANNEL_BINDING "n,,"
#define NO_CHANNEL_BINDING_BASE64 "biws"

enum {
    NONCE_BYTES = 24,
    FEWEST_ITERATIONS = 4096, /* with fewer, the proof would make the password cheap to guess */
    MOST_ITERATIONS = 200000, /* Kafka allows 16,384; every other connection waits while they run */
};

typedef struct Scram {
    const EVP_MD *digest;
    size_t size; /* of a digest */
    const char *nonce;
    const char *opening;   /* the first message, without its header */
    const char *signature; /* that the node must show, in base64 */
} Scram;

typedef struct Key {
    unsigned char bytes[EVP_MAX_MD_SIZE];
} Key;

void scram_open(SaslSession *session, const char *nonce, Buf *response)
{
    const SaslSettings *settings = session->settings;
    Buf opening = {0};
    buf_puts(&opening, "n=");
    for (const char *at = settings->username; *at; at++) {
        if (*at == '=' || *at == ',')
            buf_printf(&opening, "=%02X", *at);
        else
            buf_putc(&opening, *at);
    }
    buf_printf(&opening, ",r=%s%s", nonce, settings->delegation_token ? ",tokenauth=true" : "");

    Scram *scram = session->state = ARENA_NEW(&session->arena, Scram);
    scram->digest = settings->mechanism == MECHANISM_SCRAM_SHA_512 ? EVP_sha512() : EVP_sha256();
    scram->size = (size_t)EVP_MD_size(scram->digest);
    scram->nonce = arena_strdup(&session->arena, nonce);
    scram->opening = buf_finish(&opening, &session->arena);
    buf_printf(response, NO_CHANNEL_BINDING "%s", scram->opening);
}

static bool open_at_random(SaslSession *session, Buf *response, Error *error)
{
    unsigned char random[NONCE_BYTES];
    if (RAND_bytes(random, sizeof random) != 1)
        return FAIL(error, STATUS_FAILED, "OpenSSL has no random numbers");
    Buf nonce = {0};
    base64_encode(&nonce, random, sizeof random);
    scram_open(session, buf_finish(&nonce, &session->arena), response);
    return true;
}

/* The value of "name=value" if that comes next, which it then steps past. Otherwise NULL. */
static const char *take_attribute(Arena *arena, const char **at, char name)
{
    if ((*at)[0] != name || (*at)[1] != '=')
        return NULL;
    const char *value = *at + 2;
    size_t length = strcspn(value, ",");
    *at = value + length + (value[length] == ',');
    return arena_strndup(arena, value, length);
}

/* Every node has the same salt for a user, so the memo keeps the last result, followed by its recipe. */
static bool salt_password(SaslSession *session, const Buf *salt, int iterations, Key *salted)
{
    const Scram *scram = session->state;
    const char *password = session->settings->password;
    Buf *memo = credentials_memo(session->credentials), recipe = {0};
    buf_printf(&recipe, "%d,", iterations);
    base64_encode(&recipe, salt->data, salt->length);

    bool sound = true;
    if (memo->length && strcmp(memo->data + sizeof *salted, recipe.data) == 0) {
        memcpy(salted, memo->data, sizeof *salted);
    } else if (PKCS5_PBKDF2_HMAC(password, -1, (const unsigned char *)salt->data, (int)salt->length,
                                 iterations, scram->digest, (int)scram->size, salted->bytes)) {
        buf_clear(memo);
        buf_append(memo, salted, sizeof *salted);
        buf_puts(memo, recipe.data);
    } else {
        sound = false;
    }
    buf_free(&recipe);
    return sound;
}

static bool sign(const Scram *scram, const Key *key, const char *text, Key *signature)
{
    return HMAC(scram->digest, key->bytes, (int)scram->size, (const unsigned char *)text, strlen(text),
                signature->bytes, NULL) != NULL;
}

/* Appends the proof to the response, and works out the node's signature. */
static bool add_proof(SaslSession *session, const Key *salted, const char *challenge, Buf *response)
{
    Scram *scram = session->state;
    const char *said = arena_printf(&session->arena, "%s,%s,%s", scram->opening, challenge, response->data);
    Key client, stored, proof, server, signature;
    if (!sign(scram, salted, "Client Key", &client) ||
        !EVP_Digest(client.bytes, scram->size, stored.bytes, NULL, scram->digest, NULL) ||
        !sign(scram, &stored, said, &proof) || !sign(scram, salted, "Server Key", &server) ||
        !sign(scram, &server, said, &signature))
        return false;
    for (size_t i = 0; i < scram->size; i++)
        proof.bytes[i] ^= client.bytes[i];
    buf_puts(response, ",p=");
    base64_encode(response, proof.bytes, scram->size);

    Buf text = {0};
    base64_encode(&text, signature.bytes, scram->size);
    scram->signature = buf_finish(&text, &session->arena);
    return true;
}

static bool prove(SaslSession *session, const char *challenge, Buf *salt, Buf *response, Error *error)
{
    const Scram *scram = session->state;
    const char *at = challenge;
    const char *nonce = take_attribute(&session->arena, &at, 'r');
    const char *salt_text = take_attribute(&session->arena, &at, 's');
    int64_t iterations = 0;
    if (!nonce || !salt_text || !base64_decode(salt, salt_text, strlen(salt_text)) || !salt->length ||
        !parse_int(take_attribute(&session->arena, &at, 'i'), 0, INT64_MAX, &iterations))
        return FAIL(error, STATUS_FAILED, "the node's SCRAM challenge is malformed");
    size_t own_length = strlen(scram->nonce);
    if (strncmp(nonce, scram->nonce, own_length) != 0 || !nonce[own_length])
        return FAIL(error, STATUS_FAILED, "the node's SCRAM challenge is not for this login");
    if (iterations < FEWEST_ITERATIONS || iterations > MOST_ITERATIONS)
        return FAIL(error, STATUS_FAILED, "the node asks for %lld SCRAM iterations, outside %d to %d",
                    (long long)iterations, FEWEST_ITERATIONS, MOST_ITERATIONS);

    Key salted = {0};
    buf_printf(response, "c=" NO_CHANNEL_BINDING_BASE64 ",r=%s", nonce);
    return (salt_password(session, salt, (int)iterations, &salted) &&
            add_proof(session, &salted, challenge, response)) ||
           FAIL(error, STATUS_FAILED, "OpenSSL cannot compute the SCRAM proof");
}

static bool check_signature(SaslSession *session, const char *challenge, Error *error)
{
    const Scram *scram = session->state;
    const char *refusal = take_attribute(&session->arena, &challenge, 'e');
    if (refusal)
        return FAIL(error, STATUS_FAILED, "the node refused the SCRAM proof: %s", refusal);
    const char *shown = take_attribute(&session->arena, &challenge, 'v');
    size_t length = strlen(scram->signature);
    if (!shown || strlen(shown) != length || CRYPTO_memcmp(shown, scram->signature, length) != 0)
        return FAIL(error, STATUS_FAILED, "the node did not prove that it knows the password");
    return true;
}

SaslStep scram_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error)
{
    if (session->round == 0)
        return open_at_random(session, response, error) ? SASL_SEND : SASL_FAILED;
    if (session->round > 1)
        return check_signature(session, buf_text(challenge), error) ? SASL_DONE : SASL_FAILED;
    Buf salt = {0};
    bool proved = prove(session, buf_text(challenge), &salt, response, error);
    buf_free(&salt);
    return proved ? SASL_SEND : SASL_FAILED;
}
