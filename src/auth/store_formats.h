/* What store.c asks of the reader of each format. */
#pragma once

#include "auth/store.h"
#include "base/buf.h"

#define STORE_MOST_ROUNDS 5000000 /* keytool uses 10,000, and openssl 2,048 */

typedef struct StoreReading {
    const char *password, *key_password; /* either may be NULL */
    bool wants_keys;

    Arena arena;
    STACK_OF(X509) * certificates;
    LIST(EVP_PKEY *) keys;
    bool has_locked_key; /* one that `key_password` does not open */
    bool too_costly;     /* some part asks for more than STORE_MOST_ROUNDS */
} StoreReading;

/* Each adds what it finds. A message goes on from the store's name: "is damaged". */
bool store_read_pem(StoreReading *reading, const Buf *bytes, Error *error);
bool store_read_pkcs12(StoreReading *reading, const Buf *bytes, Error *error);
bool store_read_jks(StoreReading *reading, const Buf *bytes, Error *error);

/* False if the bytes are not a certificate in DER. */
bool store_add_certificate(StoreReading *reading, const void *bytes, size_t length);
/* Takes the key over. NULL stands for one that could not be opened. */
void store_add_key(StoreReading *reading, EVP_PKEY *key);
/* False, with `too_costly` set, if opening it would take too long. NULL rounds or a NULL key cost nothing. */
bool store_affords_rounds(StoreReading *reading, const ASN1_INTEGER *rounds);
bool store_affords_cipher(StoreReading *reading, const X509_ALGOR *cipher);
bool store_affords_key(StoreReading *reading, const X509_SIG *key);
/* Lets OpenSSL read what older tools encrypted with RC2 or DES. False if it has no module for that. */
bool store_allow_old_ciphers(void);
