#include "unit.h"

#include "base/file.h"
#include "cli/invocation.h"
#include "config/handover.h"
#include "config/recall.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PLAIN "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
#define OAUTH "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
#define JAAS(module, options) "sasl.jaas.config=org.example." module "LoginModule required " options ";\n"
#define PASSWORD(text) PLAIN JAAS("Plain", "username=u password=" text)

static char folder[] = "/tmp/kmedic-settings-XXXXXX";
static const char *const files[] = {"client", "other"};
static Invocation call;

static int enter_folder(void **state)
{
    (void)state;
    unsetenv("KAFKA_OPTS");
    unsetenv("KMEDIC_PROFILE");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state)
{
    (void)state;
    invocation_free(&call);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i]);
    return rmdir(folder);
}

static void write_file(const char *path, const char *text)
{
    assert_true(file_replace(path, text, strlen(text), NULL));
}

static const Security *parse(const char *const *words, size_t count)
{
    Error error;
    invocation_free(&call);
    if (!invocation_parse(&call, words, count, &error))
        fail_msg("%s", error.message);
    return &call.settings.broker_security;
}

#define PARSE(...) parse((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static const Security *java(const char *text)
{
    write_file("client", text);
    return PARSE("--command-config", "client");
}

static const Security *kcat(const char *text)
{
    write_file("client", text);
    return PARSE("-F", "client");
}

static const char *here(const char *name)
{
    return arena_printf(&call.arena, "%s/%s", folder, name);
}

TEST(a_password_is_unescaped_as_properties_and_then_as_jaas)
{
    static const char *const cases[][2] = {
        {PASSWORD("bare-word"), "bare-word"},
        {PASSWORD("'a\"b ;=#//c /*d*/'"), "a\"b ;=#//c /*d*/"},
        {PASSWORD("\"a\\\\\"b\\\\\\\\c\""), "a\"b\\c"},
        {PASSWORD("\"\\u00e9\\uD83D\\uDE00\\:\\q\""), "é😀:q"},
        {PASSWORD("\"\xe9\""), "é"},
        {"\xef\xbb\xbf" PASSWORD("\"é\""), "é"},
        {PASSWORD("\"a\\\\tb\\\\101\\\\477\""), "a\tbA'7"},
        {PASSWORD("\"one\\\n \t #two\""), "one#two"},
        {PASSWORD("old /* password=\"no\" */ password = \"new\""), "new"},
        {PASSWORD("\"${unknown:a}${b}$\""), "${unknown:a}${b}$"},
        {PASSWORD("old") "! comment \\\n" JAAS("Plain", "username=u password=new"), "new"},
        {"  security.protocol : sasl_plaintext \nsasl.mechanism\tPLAIN\n" JAAS("Scram",
                                                                               "username=u password=p"),
         "p"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(java(cases[i][0])->sasl.password, cases[i][1]);
}

TEST(a_kcat_file_is_read_by_kcats_rules)
{
    const Security *security = kcat("metadata.broker.list=a,[::1]:2\n security.protocol = sasl_ssl\n"
                                    "sasl.mechanisms=SCRAM-SHA-256\nsasl.username=u\\\n"
                                    "sasl.password= a\\tb\\=\"c\"#d  \nssl.keystore.location=id.p12\n"
                                    "ssl.cipher.suites=HIGH:!aNULL\nssl.ca.location=probe\ndebug=a\ndebug=b");
    assert_string_equal(security->sasl.username, "u\\");
    assert_string_equal(security->sasl.password, " a\\tb=\"c\"#d");
    assert_int_equal(security->tls.identity.type, STORE_PKCS12);
    assert_string_equal(security->tls.openssl_ciphers, "HIGH:!aNULL");
    assert_false(material_is_given(security->tls.trust.certificates));
    assert_int_equal(security->librdkafka.count, 1);
    assert_string_equal(security->librdkafka.items[0].value, "b");
    assert_int_equal(call.settings.brokers.items[0].port, 9092);
    assert_int_equal(call.settings.brokers.items[1].port, 2);
}

TEST(references_are_followed)
{
    setenv("WORD", "from-env", 1);
    write_file("other", "key = é\n");
    assert_string_equal(java(PASSWORD("\"${env:WORD}!\""))->sasl.password, "from-env!");
    assert_string_equal(java(PASSWORD("\"${file:other:key}\""))->sasl.password, "é");
    assert_string_equal(java(PASSWORD("\"${file:other}\""))->sasl.password, "key = é");
    assert_string_equal(
        java(PASSWORD(
                 "\"${d:.:other}\"") "config.providers.d.class=a.DirectoryConfigProvider\nunused=${env:NO}")
            ->sasl.password,
        "key = é");
    assert_string_equal(
        PARSE("--command-config=client", "-Xsasl.password=${command:echo a b | awk '{print $2}'}")
            ->sasl.password,
        "b");
}

TEST(stores_and_checks_have_javas_defaults)
{
    const TlsSettings *tls =
        &java("security.protocol=SSL\nssl.truststore.location=t\nssl.truststore.password=p\n"
              "ssl.enabled.protocols=TLSv1.3, TLSv1.1\nssl.cipher.suites=A, B\n"
              "enable.ssl.certificate.verification=false")
             ->tls;
    assert_int_equal(tls->trust.type, STORE_JKS);
    assert_string_equal(tls->trust.certificates.path, here("t"));
    assert_false(tls->skip_host_check || tls->skip_chain_check);
    assert_true(tls->oldest == TLS_1_1 && tls->newest == TLS_1_3);
    assert_string_equal(tls->cipher_suites.items[1], "B");

    tls =
        &PARSE("--command-config=client", "-Xssl.ca.location=ca", "-Xssl.endpoint.identification.algorithm=")
             ->tls;
    assert_true(tls->trust.type == STORE_PEM && !tls->trust.password && tls->skip_host_check);
}

TEST(inline_pem_gets_its_lines_back)
{
    const TlsSettings *tls =
        &java("security.protocol=SSL\nssl.truststore.certificates=-----BEGIN A B----- \\\n"
              "  one \\\n  two== -----END A B----------BEGIN C-----x\\\\ny-----END C-----")
             ->tls;
    assert_int_equal(tls->trust.type, STORE_PEM);
    assert_string_equal(
        tls->trust.certificates.pem,
        "-----BEGIN A B-----\nonetwo==\n-----END A B-----\n-----BEGIN C-----\nxy\n-----END C-----\n");
}

TEST(a_token_endpoint_has_its_own_trust)
{
    const Security *security = java(
        OAUTH
        "sasl.oauthbearer.token.endpoint.url=https://login.example/t\nssl.truststore.location=brokers\n" JAAS(
            "OAuthBearer",
            "clientId=i clientSecret=s scope='a b' extension_pool=p ssl.truststore.location=login"));
    const OAuthSettings *oauth = &security->sasl.oauth;
    assert_int_equal(oauth->source, TOKEN_CLIENT_CREDENTIALS);
    assert_string_equal(oauth->client_secret, "s");
    assert_string_equal(oauth->scope, "a b");
    assert_string_equal(oauth->extensions.items[0].key, "pool");
    assert_string_equal(oauth->endpoint_tls.trust.certificates.path, here("login"));
    assert_string_equal(security->tls.trust.certificates.path, here("brokers"));
}

TEST(tokens_have_other_sources)
{
    assert_string_equal(java(OAUTH "sasl.oauthbearer.token.endpoint.url=file:///a%20b")->sasl.oauth.path,
                        "/a b");
    const SaslSettings *sasl =
        &java(OAUTH "sasl.login.callback.handler.class=a.IAMOAuthBearerLoginCallbackHandler\n" JAAS(
                  "OAuthBearer", "awsProfileName=p"))
             ->sasl;
    assert_int_equal(sasl->oauth.source, TOKEN_AWS_MSK_IAM);
    assert_string_equal(sasl->aws.profile, "p");
    assert_string_equal(
        PARSE("--command-config=client", "-Xkmedic.token.command=echo ${env:A}")->sasl.oauth.command,
        "echo ${env:A}");
}

TEST(unsecured_tokens_are_described_in_both_dialects)
{
    const UnsecuredToken *token =
        &java(OAUTH JAAS("OAuthBearer",
                         "unsecuredLoginStringClaim_sub=me unsecuredLoginListClaim_scope='|a|b' "
                         "unsecuredLoginNumberClaim_n='+1.5' unsecuredLoginLifetimeSeconds=9"))
             ->sasl.oauth.unsecured;
    assert_string_equal(token->principal, "me");
    assert_string_equal(token->claims.items[1].values.items[1], "b");
    assert_string_equal(token->claims.items[2].values.items[0], "1.5");
    assert_int_equal(token->lifetime, 9000);

    token = &kcat(OAUTH "enable.sasl.oauthbearer.unsecure.jwt=true\n"
                        "sasl.oauthbearer.config=principalClaimName=azp principal=me scope=a,b")
                 ->sasl.oauth.unsecured;
    assert_string_equal(token->claims.items[0].name, "azp");
    assert_string_equal(token->principal, "me");
    assert_int_equal(token->lifetime, 3600000);
}

TEST(kafka_opts_may_name_a_jaas_file)
{
    write_file("other", "/* { */ Client { a.PlainLoginModule required password=\"}\"; };\n"
                        "KafkaClient { // ours\n a.Krb5LoginModule required useKeyTab=true\n"
                        "  keyTab=\"${keys}/k\" principal=\"me@X\" serviceName=bus;\n};\n");
    setenv("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config==other -Dkeys=/etc", 1);
    const KerberosSettings *kerberos = &java("security.protocol=SASL_PLAINTEXT")->sasl.kerberos;
    assert_string_equal(kerberos->keytab, "/etc/k");
    assert_string_equal(kerberos->service_name, "bus");
    assert_false(kerberos->use_ticket_cache);
    assert_string_equal(java(PASSWORD("p"))->sasl.password, "p");
    unsetenv("KAFKA_OPTS");
}

TEST(a_runner_gets_the_settings_without_their_sources)
{
    setenv("WORD", "${env:hunter2}", 1);
    write_file("client", PASSWORD("old") "bootstrap.servers=a:1");
    write_file("other", "security.protocol=SSL\nssl.keystore.location=k\nssl.keystore.password=hunter2");
    PARSE("--command-config=client", "--controller-config=other", "-Xsasl.password=${env:WORD}",
          "-Xdebug=all", "--address-map=a=b");
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_true(handover_write(&call.settings, ends[1]));
    close(ends[1]);
    setenv(HANDOVER_VARIABLE, fmt_count(ends[0]).text, 1);
    unsetenv("WORD");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i]);

    Invocation runner;
    const StringList *arguments = &call.settings.arguments;
    FOR_EACH (const char *, argument, *arguments)
        assert_null(strstr(*argument, "hunter2"));
    assert_true(invocation_parse(&runner, arguments->items, arguments->count, NULL));
    assert_string_equal(runner.settings.broker_security.sasl.password, "${env:hunter2}");
    assert_string_equal(runner.settings.broker_security.librdkafka.items[0].key, "debug");
    assert_string_equal(runner.settings.controller_security.tls.identity.password, "hunter2");
    assert_string_equal(runner.settings.address_map.items[0].actual.host, "b");
    assert_false(handover_is_offered());
    invocation_free(&runner);
}

TEST(a_broken_handover_is_not_plaintext)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[1]);
    setenv(HANDOVER_VARIABLE, fmt_count(ends[0]).text, 1);
    Error error;
    invocation_free(&call);
    assert_false(invocation_parse(&call, (const char *[]){"-ba:1"}, 1, &error));
    assert_contains(error.message, "did not arrive whole");
}

TEST(a_command_for_copying_has_the_options_but_no_secret)
{
    write_file("client", PLAIN);
    PARSE("-ba:1", "--command-config=client", "-Xsasl.username=me", "-Xsasl.password=hunter2",
          "-Xssl.key.password=${file:k}");
    Doc doc = {.arena = &call.arena};
    recall_advice(&call.settings, "all is done", &doc);
    assert_int_equal(doc.lines.count, 0);
    recall_advice(&call.settings, "`kmedic resume` carries on", &doc);
    assert_string_equal(
        doc.lines.items[1].text,
        arena_printf(&call.arena,
                     "kmedic --bootstrap-server=a:1 --command-config=%s -X sasl.username=me -X "
                     "'sasl.password=${env:KMEDIC_SASL_PASSWORD}' -X 'ssl.key.password=${file:k}' resume",
                     here("client")));
    assert_contains(doc.lines.items[2].text, "export it as KMEDIC_SASL_PASSWORD");
}

static const char *fitted(Role role, const char *text)
{
    Doc doc = {.arena = &call.arena};
    doc_add(&doc, role, 0, "%s", text);
    doc = recall_fit(&call.settings, &doc);
    return doc.lines.items[doc.lines.count - 1].text;
}

TEST(bare_commands_get_the_options_that_reach_the_cluster)
{
    write_file("client", PLAIN);
    PARSE("-ba:1", "--command-config=client", "-Xsasl.username=${env:HOME}", "-Xsasl.password=${env:HOME}");
    assert_string_equal(fitted(ROLE_COMMAND, "kafka-transactions.sh --bootstrap-server B abort"),
                        arena_printf(&call.arena,
                                     "kafka-transactions.sh --command-config %s --bootstrap-server B abort",
                                     here("client")));
    assert_contains(fitted(ROLE_COMMAND, "kafka-leader-election.sh --bootstrap-server B"),
                    "--admin.config /");
    assert_string_equal(fitted(ROLE_COMMAND, "kafka-dump-log.sh --files F"), "kafka-dump-log.sh --files F");

    PARSE("-ba:1", "-Xsecurity.protocol=SSL");
    assert_contains(fitted(ROLE_COMMAND, "kafka-configs.sh --bootstrap-server B"), "\"$CLIENT_PROPERTIES\"");

    PARSE("-ba:1");
    assert_string_equal(fitted(ROLE_COMMAND, "kafka-configs.sh --bootstrap-server B"),
                        "kafka-configs.sh --bootstrap-server B");
    assert_string_equal(fitted(ROLE_COMMAND, "kmedic check"), "kmedic --bootstrap-server=a:1 check");
    assert_string_equal(fitted(ROLE_WARNING, "Too slow. `kmedic control throttle 1.5MB`"),
                        "kmedic --bootstrap-server=a:1 control throttle 1.5MB");
    assert_string_equal(fitted(ROLE_TEXT, "a note: `kmedic control stop; reboot`"),
                        "a note: `kmedic control stop; reboot`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_password_is_unescaped_as_properties_and_then_as_jaas),
        cmocka_unit_test(a_kcat_file_is_read_by_kcats_rules),
        cmocka_unit_test(references_are_followed),
        cmocka_unit_test(stores_and_checks_have_javas_defaults),
        cmocka_unit_test(inline_pem_gets_its_lines_back),
        cmocka_unit_test(a_token_endpoint_has_its_own_trust),
        cmocka_unit_test(tokens_have_other_sources),
        cmocka_unit_test(unsecured_tokens_are_described_in_both_dialects),
        cmocka_unit_test(kafka_opts_may_name_a_jaas_file),
        cmocka_unit_test(a_runner_gets_the_settings_without_their_sources),
        cmocka_unit_test(a_broken_handover_is_not_plaintext),
        cmocka_unit_test(a_command_for_copying_has_the_options_but_no_secret),
        cmocka_unit_test(bare_commands_get_the_options_that_reach_the_cluster),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
