#include "auth/tls_context.h"

#include "base/buf.h"

#include <openssl/err.h>
#include <string.h>

static const int VERSIONS[] = {
    [TLS_DEFAULT] = 0,          [TLS_1_0] = TLS1_VERSION,   [TLS_1_1] = TLS1_1_VERSION,
    [TLS_1_2] = TLS1_2_VERSION, [TLS_1_3] = TLS1_3_VERSION,
};

static bool refuse(Error *error, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    return FAIL(error, STATUS_BAD_INPUT, "OpenSSL refuses %s%s%s", what, reason ? ": " : "",
                reason ? reason : "");
}

/* OpenSSL keeps the suites of TLS 1.3, whose names have no key exchange, in a list of their own. */
static const char *join_suites(Arena *arena, const StringList *suites, bool for_tls_1_3)
{
    Buf list = {0};
    FOR_EACH (const char *, suite, *suites) {
        const char *name = OPENSSL_cipher_name(*suite);
        if (strcmp(name, "(NONE)") != 0 && !strstr(*suite, "_WITH_") == for_tls_1_3)
            buf_printf(&list, "%s%s", list.length ? ":" : "", name);
    }
    return list.length ? buf_finish(&list, arena) : NULL;
}

const char *tls_cipher_list(Arena *arena, const TlsSettings *settings)
{
    return settings->openssl_ciphers ? settings->openssl_ciphers
                                     : join_suites(arena, &settings->cipher_suites, false);
}

static bool set_algorithms(SSL_CTX *context, const TlsSettings *settings, Arena *arena, Error *error)
{
    const char *older = tls_cipher_list(arena, settings);
    const char *newer = join_suites(arena, &settings->cipher_suites, true);
    TlsVersion oldest = settings->oldest, newest = settings->newest;
    /* Many files still list TLS 1.0 and 1.1 beside 1.2. Java passes over them too. */
    if (newest == TLS_DEFAULT || newest >= TLS_1_2)
        oldest = MAX_OF(oldest, TLS_1_2);
    else if (oldest == TLS_DEFAULT)
        oldest = newest;
    if (settings->cipher_suites.count) {
        if (!older && !newer)
            return FAIL(error, STATUS_BAD_INPUT, "OpenSSL knows none of the suites in ssl.cipher.suites");
        oldest = older ? oldest : TLS_1_3;
        newest = newer || (newest != TLS_DEFAULT && newest < TLS_1_3) ? newest : TLS_1_2;
    }
    /* OpenSSL 3 allows the signatures of these versions at no other level. */
    if (newest == TLS_1_0 || newest == TLS_1_1)
        SSL_CTX_set_security_level(context, 0);

    if (!SSL_CTX_set_min_proto_version(context, VERSIONS[oldest]) ||
        !SSL_CTX_set_max_proto_version(context, VERSIONS[newest]))
        return refuse(error, "the TLS versions");
    if ((older && !SSL_CTX_set_cipher_list(context, older)) ||
        (newer && !SSL_CTX_set_ciphersuites(context, newer)))
        return refuse(error, "ssl.cipher.suites");
    if (settings->curves && !SSL_CTX_set1_groups_list(context, (char *)settings->curves))
        return refuse(error, "ssl.curves.list");
    if (settings->signatures && !SSL_CTX_set1_sigalgs_list(context, settings->signatures))
        return refuse(error, "ssl.sigalgs.list");
    return true;
}

static bool set_trust(SSL_CTX *context, const TlsSettings *settings, const Stores *stores, Error *error)
{
    X509_STORE *trusted = SSL_CTX_get_cert_store(context);
    const char *path = stores->authority_path;
    bool sound = true;
    if (path && material_is_given(settings->trust.certificates))
        sound = SSL_CTX_load_verify_dir(context, path);
    else if (!stores->authorities)
        sound = path ? SSL_CTX_load_verify_file(context, path) : SSL_CTX_set_default_verify_paths(context);
    for (int i = 0; sound && i < sk_X509_num(stores->authorities); i++)
        sound = X509_STORE_add_cert(trusted, sk_X509_value(stores->authorities, i));
    if (!sound)
        return refuse(error, "the trusted certificates");
    if (settings->crl_path && !SSL_CTX_load_verify_file(context, settings->crl_path))
        return refuse(error, "the revocation list in ssl.crl.location");

    /* As in Java, a certificate in the trust store is trusted even if it is not a root. */
    X509_STORE_set_flags(trusted,
                         X509_V_FLAG_PARTIAL_CHAIN | (settings->crl_path ? X509_V_FLAG_CRL_CHECK : 0));
    SSL_CTX_set_verify(context, settings->skip_chain_check ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, NULL);
    return true;
}

static bool set_identity(SSL_CTX *context, const Stores *stores, Error *error)
{
    if (!stores->key)
        return true;
    bool sound = SSL_CTX_use_certificate(context, sk_X509_value(stores->chain, 0)) &&
                 SSL_CTX_use_PrivateKey(context, stores->key);
    for (int i = 1; sound && i < sk_X509_num(stores->chain); i++)
        sound = SSL_CTX_add1_chain_cert(context, sk_X509_value(stores->chain, i));
    return sound || refuse(error, "the client certificate");
}

SSL_CTX *tls_context_new(const TlsSettings *settings, Error *error)
{
    Stores stores;
    if (!stores_load(settings, &stores, error))
        return NULL;
    Arena arena = {0};
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    bool sound = (context || refuse(error, "to start")) && set_algorithms(context, settings, &arena, error) &&
                 set_trust(context, settings, &stores, error) && set_identity(context, &stores, error);
    arena_free(&arena);
    stores_free(&stores);
    ERR_clear_error();
    if (sound)
        return context;
    SSL_CTX_free(context);
    return NULL;
}
