/* PKCS12_parse will not do: it gives one key only, and takes the store's password to be the key's. */
#include "auth/store_formats.h"

#include "base/mem.h"

#include <openssl/pkcs12.h>

static EVP_PKEY *open_key(const PKCS12_SAFEBAG *bag, const char *password)
{
    PKCS8_PRIV_KEY_INFO *opened = PKCS12_decrypt_skey(bag, password, password ? -1 : 0);
    EVP_PKEY *key = opened ? EVP_PKCS82PKEY(opened) : NULL;
    PKCS8_PRIV_KEY_INFO_free(opened);
    return key;
}

static bool read_bag(StoreReading *reading, const PKCS12_SAFEBAG *bag, const char *password)
{
    int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_certBag && PKCS12_SAFEBAG_get_bag_nid(bag) == NID_x509Certificate) {
        X509 *certificate = PKCS12_SAFEBAG_get1_cert(bag);
        if (certificate && !sk_X509_push(reading->certificates, certificate))
            die("out of memory");
        return certificate != NULL;
    }
    if (reading->wants_keys && kind == NID_keyBag)
        store_add_key(reading, EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag)));
    if (reading->wants_keys && kind == NID_pkcs8ShroudedKeyBag) {
        if (!store_affords_key(reading, PKCS12_SAFEBAG_get0_pkcs8(bag)))
            return false;
        /* keytool ignores a key password for this format, though the settings often go on naming one. */
        EVP_PKEY *key = open_key(bag, reading->key_password);
        store_add_key(reading, key ? key : open_key(bag, password));
    }
    return true;
}

static bool read_safe(StoreReading *reading, PKCS7 *safe, const char *password, Error *error)
{
    bool has_old_ciphers = store_allow_old_ciphers(), encrypted = PKCS7_type_is_encrypted(safe);
    if (!safe->d.ptr || (encrypted && !store_affords_cipher(reading, safe->d.encrypted->enc_data->algorithm)))
        return FAIL(error, STATUS_BAD_INPUT, "is a damaged PKCS12 store");
    STACK_OF(PKCS12_SAFEBAG) *bags =
        encrypted ? PKCS12_unpack_p7encdata(safe, password, password ? -1 : 0) : PKCS12_unpack_p7data(safe);
    if (!bags && encrypted)
        return FAIL(error, STATUS_BAD_INPUT, "%s",
                    !reading->password ? "is encrypted, and the settings give no password for it"
                    : has_old_ciphers  ? "does not open with the password given"
                                       : "may use an old cipher, and OpenSSL's legacy provider is missing");
    bool sound = bags != NULL;
    for (int i = 0; sound && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        sound = read_bag(reading, sk_PKCS12_SAFEBAG_value(bags, i), password);
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return sound || FAIL(error, STATUS_BAD_INPUT, "is a damaged PKCS12 store");
}

static bool read_safes(StoreReading *reading, PKCS12 *store, Error *error)
{
    const ASN1_INTEGER *rounds = NULL;
    PKCS12_get0_mac(NULL, NULL, NULL, &rounds, store);
    if (!store_affords_rounds(reading, rounds))
        return FAIL(error, STATUS_BAD_INPUT, "is a damaged PKCS12 store");
    /* An empty password and none are different keys, and tools disagree on which to write. */
    const char *password = reading->password ? reading->password : "";
    if (PKCS12_mac_present(store) && !PKCS12_verify_mac(store, password, -1)) {
        if (*password)
            return FAIL(error, STATUS_BAD_INPUT, "does not open with the password given");
        password = NULL;
    }
    STACK_OF(PKCS7) *safes = PKCS12_unpack_authsafes(store);
    bool sound = safes || FAIL(error, STATUS_BAD_INPUT, "is a damaged PKCS12 store");
    for (int i = 0; sound && i < sk_PKCS7_num(safes); i++)
        sound = read_safe(reading, sk_PKCS7_value(safes, i), password, error);
    sk_PKCS7_pop_free(safes, PKCS7_free);
    return sound;
}

bool store_read_pkcs12(StoreReading *reading, const Buf *bytes, Error *error)
{
    const unsigned char *at = (const unsigned char *)bytes->data;
    PKCS12 *store = d2i_PKCS12(NULL, &at, (long)bytes->length);
    bool sound = store ? read_safes(reading, store, error)
                       : FAIL(error, STATUS_BAD_INPUT, "is damaged, or is not PEM, PKCS12 or JKS");
    PKCS12_free(store);
    return sound;
}
