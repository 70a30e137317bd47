/* A store says how many rounds of hashing turn its password into a key, and OpenSSL obeys for as long as it
 * takes. */
#include "auth/store_formats.h"

#include <openssl/err.h>

bool store_affords_rounds(StoreReading *reading, const ASN1_INTEGER *rounds)
{
    int64_t count = 0;
    if (rounds && (!ASN1_INTEGER_get_int64(&count, rounds) || count < 0 || count > STORE_MOST_ROUNDS))
        reading->too_costly = true;
    return !reading->too_costly;
}

bool store_affords_cipher(StoreReading *reading, const X509_ALGOR *cipher)
{
    ERR_set_mark();
    PBEPARAM *old = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), cipher->parameter);
    PBE2PARAM *scheme = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBE2PARAM), cipher->parameter);
    PBKDF2PARAM *derivation =
        scheme && OBJ_obj2nid(scheme->keyfunc->algorithm) == NID_id_pbkdf2
            ? ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBKDF2PARAM), scheme->keyfunc->parameter)
            : NULL;
    bool affordable = store_affords_rounds(reading, old ? old->iter : NULL) &&
                      store_affords_rounds(reading, derivation ? derivation->iter : NULL);
    PBKDF2PARAM_free(derivation);
    PBE2PARAM_free(scheme);
    PBEPARAM_free(old);
    ERR_pop_to_mark();
    return affordable;
}

bool store_affords_key(StoreReading *reading, const X509_SIG *key)
{
    const X509_ALGOR *cipher = NULL;
    if (key)
        X509_SIG_get0(key, &cipher, NULL);
    return !cipher || store_affords_cipher(reading, cipher);
}
