/* Where OAUTHBEARER's tokens come from. */
#include "config/reading.h"

#include "base/text.h"
#include "config/allowlist.h"
#include "config/path.h"
#include "config/words.h"

#include <string.h>
#include <strings.h>

#define HANDLER_KEY "sasl.login.callback.handler.class"
#define ENDPOINT_KEY "sasl.oauthbearer.token.endpoint.url"
#define RETRIEVER_KEY "sasl.oauthbearer.jwt.retriever.class"
#define HOST_CHECK_KEY "ssl.endpoint.identification.algorithm"
#define STRIMZI_HANDLER "JaasClientOauthLoginCallbackHandler"
#define ALLOWED_URLS "org.apache.kafka.sasl.oauthbearer.allowed.urls"
#define ALLOWED_FILES "org.apache.kafka.sasl.oauthbearer.allowed.files"
#define USE_A_COMMAND "give a command that prints a token, with -X kmedic.token.command=..."

void read_extension(SettingsReader *reading, const SettingEntry *entry, Property extension,
                    OAuthSettings *oauth)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!*extension.key || extension.key[strspn(extension.key, letters)] ||
        text_equal(extension.key, "auth") || strchr(extension.value, '\x01'))
        reading_fail(reading, entry, "the name of a SASL extension is made of letters, and is not 'auth'");
    else
        LIST_ADD(reading->arena, oauth->extensions, extension);
}

static void read_extensions(SettingsReader *reading, const LoginOptions *login, OAuthSettings *oauth)
{
    FOR_EACH (const Property, option, login->module.options) {
        const char *name = words_after(option->key, "extension_");
        name = name ? name : words_after(option->key, "oauth.sasl.extension.");
        if (name)
            read_extension(reading, login->entry, (Property){name, option->value}, oauth);
    }
    const SettingEntry *listed = reading_entry(reading, "sasl.oauthbearer.extensions");
    StringList pairs = words_split(reading->arena, listed ? listed->value : "", ",");
    FOR_EACH (const char *, pair, pairs) {
        const char *equals = strchr(*pair, '=');
        if (equals)
            read_extension(
                reading, listed,
                (Property){arena_strndup(reading->arena, *pair, (size_t)(equals - *pair)), equals + 1},
                oauth);
        else
            reading_fail(reading, listed, "expected NAME=VALUE, with commas between");
    }
}

/* Java takes the endpoint's TLS settings from the module's ssl.* options, and Strimzi from oauth.ssl.*.
 * Only Strimzi lets one of them turn off the check of the host name. */
static void read_endpoint_tls(SettingsReader *reading, const LoginOptions *login, TlsSettings *tls)
{
    bool strimzi = text_equal(reading_class(reading, HANDLER_KEY), STRIMZI_HANDLER);
    SettingEntries entries = {0};
    FOR_EACH (const Property, option, login->module.options) {
        const char *key = words_after(option->key, "oauth.");
        bool may_skip_check = key && strimzi;
        key = key ? key : option->key;
        if (text_starts_with(key, "ssl.") && (may_skip_check || !text_equal(key, HOST_CHECK_KEY)))
            LIST_ADD(
                reading->arena, entries,
                (SettingEntry){
                    .key = key, .value = option->value, .origin = login->entry->origin, .settled = true});
    }
    LIST_ADD(reading->arena, entries, *reading_entry(reading, "security.protocol"));
    SettingsReader options = *reading;
    options.entries = &entries;
    read_tls(&options, tls);
    reading->failed = options.failed;
    reading->error = options.error;

    SettingEntry *authorities = READING_LATEST(reading, "https.ca.location", "https.ca.pem");
    if (authorities)
        tls->trust = (TrustStore){.type = STORE_PEM, .certificates = read_material(reading, authorities)};
}

/* What Kafka's handler calls `option` or `key`, and Strimzi's handler calls `strimzi_option`. */
static const char *either(SettingsReader *reading, const LoginOptions *login, const char *option,
                          const char *key, const char *strimzi_option)
{
    const char *value = reading_option(reading, login, option, key);
    return value ? value : jaas_option(&login->module, strimzi_option);
}

static void refuse_other_grants(SettingsReader *reading, const LoginOptions *login)
{
    static const char *const retrievers[] = {"DefaultJwtRetriever", "ClientCredentialsJwtRetriever",
                                             "FileJwtRetriever"};
    static const char *const strimzi_options[] = {
        "oauth.refresh.token",           "oauth.refresh.token.location",
        "oauth.client.assertion",        "oauth.client.assertion.location",
        "oauth.password.grant.username", "oauth.audience",
    };
    const char *retriever = reading_class(reading, RETRIEVER_KEY);
    bool is_known = !retriever;
    for (size_t i = 0; i < COUNT_OF(retrievers); i++)
        is_known = is_known || text_equal(retriever, retrievers[i]);
    if (!is_known)
        reading_refuse_class(reading, RETRIEVER_KEY, USE_A_COMMAND);

    const SettingEntry *grant = reading_entry(reading, "sasl.oauthbearer.grant.type");
    if (grant && !text_equal(grant->value, "client_credentials"))
        reading_reject(reading, grant, "client_credentials; " USE_A_COMMAND);
    for (size_t i = 0; i < COUNT_OF(strimzi_options); i++)
        if (jaas_option(&login->module, strimzi_options[i]))
            reading_fail(reading, login->entry, "kmedic cannot use %s; " USE_A_COMMAND, strimzi_options[i]);
}

/* A token goes to the broker that the client file names, so that file cannot choose a local one by itself.
 * `url` is how the entry names the path, or NULL if it does so plainly. */
static void read_token_file(SettingsReader *reading, const SettingEntry *entry, const char *path,
                            const char *url, OAuthSettings *oauth)
{
    const char *list = url ? ALLOWED_URLS : ALLOWED_FILES, *item = url ? url : path;
    oauth->source = TOKEN_FILE;
    if (entry->may_run || allowlist_has(reading->arena, list, item, false))
        oauth->path = path;
    else
        reading_fail(reading, entry,
                     "a client file cannot have a local file sent as the token; if you mean it, give "
                     "-X kmedic.token.file=%s, or add -D%s=%s to KAFKA_OPTS",
                     path, list, item);
}

static void read_endpoint(SettingsReader *reading, const LoginOptions *login, const char *url,
                          OAuthSettings *oauth)
{
    refuse_other_grants(reading, login);
    const SettingEntry *entry = entries_find(reading->entries, ENDPOINT_KEY);
    entry = entry && entry->value == url ? entry : login->entry;
    const char *path = path_absolute(reading->arena, NULL, path_of_url(reading->arena, url));
    if (path) {
        read_token_file(reading, entry, path, url, oauth);
        return;
    }
    oauth->source = TOKEN_CLIENT_CREDENTIALS;
    if (!entry->may_run && !allowlist_has(reading->arena, ALLOWED_URLS, url, true))
        reading_fail(reading, entry, "the token endpoint is not among those that -D" ALLOWED_URLS " lists");
    if (strncasecmp(url, "https://", strlen("https://")) == 0 ||
        strncasecmp(url, "http://", strlen("http://")) == 0)
        oauth->endpoint = url;
    else
        reading_fail(reading, entry, "the token endpoint is not an https, http or file URL");
    oauth->client_id = either(reading, login, "clientId", "sasl.oauthbearer.client.credentials.client.id",
                              "oauth.client.id");
    oauth->client_secret = either(reading, login, "clientSecret",
                                  "sasl.oauthbearer.client.credentials.client.secret", "oauth.client.secret");
    oauth->scope = either(reading, login, "scope", "sasl.oauthbearer.scope", "oauth.scope");
    oauth->encode_credentials = reading_switch(reading, "sasl.oauthbearer.header.urlencode", false);
    read_endpoint_tls(reading, login, &oauth->endpoint_tls);
    if (!oauth->client_id || !oauth->client_secret)
        reading_fail(reading, login->entry, "the token endpoint needs %s",
                     oauth->client_id ? "a client secret: clientSecret, or sasl.oauthbearer.client.secret"
                                      : "a client id: clientId, or sasl.oauthbearer.client.id");
}

static bool has_unsecured_options(const LoginOptions *login)
{
    FOR_EACH (const Property, option, login->module.options)
        if (text_starts_with(option->key, "unsecuredLogin"))
            return true;
    return false;
}

static void read_usual_source(SettingsReader *reading, const LoginOptions *login, const char *handler,
                              OAuthSettings *oauth)
{
    static const char *const methods[] = {"default", "oidc"};
    const SettingEntry *method = reading_entry(reading, "sasl.oauthbearer.method");
    bool oidc = method && reading_choice(reading, method, methods, COUNT_OF(methods)) == 1;
    const char *url = reading_option(reading, login, "oauth.token.endpoint.uri", ENDPOINT_KEY);
    const char *path = jaas_option(&login->module, "oauth.access.token.location");
    const SettingEntry *config = reading_entry(reading, "sasl.oauthbearer.config");

    if (path) {
        read_token_file(reading, login->entry, path_absolute(reading->arena, NULL, path), NULL, oauth);
    } else if (!handler && !oidc && has_unsecured_options(login)) {
        read_unsecured_java(reading, login, oauth);
    } else if (!oidc && config && reading_switch(reading, "enable.sasl.oauthbearer.unsecure.jwt", false)) {
        read_unsecured_librdkafka(reading, config, oauth);
    } else if (url) {
        read_endpoint(reading, login, url, oauth);
    } else {
        reading_fail(reading, NULL,
                     "OAUTHBEARER needs tokens: set " ENDPOINT_KEY
                     ", kmedic.token.file or kmedic.token.command");
    }
}

void read_oauth(SettingsReader *reading, const LoginOptions *login, SaslSettings *sasl)
{
    OAuthSettings *oauth = &sasl->oauth;
    read_extensions(reading, login, oauth);
    /* These stand in for any handler, so that a file written for one of its own can stay as it is. */
    SettingEntry *own = READING_LATEST(reading, "kmedic.token.file", "kmedic.token.command");
    const char *handler = reading_class(reading, HANDLER_KEY);
    if (own && text_equal(own->key, "kmedic.token.file")) {
        read_token_file(reading, own, reading_path(reading, own), NULL, oauth);
    } else if (own) {
        oauth->source = TOKEN_COMMAND;
        oauth->command = own->value;
    } else if (text_equal(handler, "IAMOAuthBearerLoginCallbackHandler")) {
        oauth->source = TOKEN_AWS_MSK_IAM;
        read_aws(reading, login, &sasl->aws);
    } else if (!handler || text_equal(handler, "OAuthBearerUnsecuredLoginCallbackHandler")) {
        read_usual_source(reading, login, NULL, oauth);
    } else if (text_equal(handler, "OAuthBearerLoginCallbackHandler") ||
               text_equal(handler, STRIMZI_HANDLER)) {
        read_usual_source(reading, login, handler, oauth);
    } else {
        reading_refuse_class(reading, HANDLER_KEY, USE_A_COMMAND);
    }
}
