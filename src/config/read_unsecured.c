/* The claims of an unsigned token, as each client's options give them. */
#include "config/reading.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "config/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_claim(SettingsReader *reading, const SettingEntry *entry, Claim claim, UnsecuredToken *token)
{
    if (!*claim.name || text_equal(claim.name, "iat") || text_equal(claim.name, "exp"))
        reading_fail(reading, entry, "a claim needs a name, other than iat and exp");
    LIST_ADD(reading->arena, token->claims, claim);
}

static StringList one_value(Arena *arena, const char *value)
{
    StringList values = {0};
    LIST_ADD(arena, values, value);
    return values;
}

static const char *json_number(SettingsReader *reading, const SettingEntry *entry, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (end != text && !*end && isfinite(number))
        return arena_printf(reading->arena, "%.17g", number);
    reading_fail(reading, entry, "the value of an unsecuredLoginNumberClaim is not a number");
    return "0";
}

static void finish(SettingsReader *reading, const SettingEntry *entry, const char *principal_claim,
                   const char *seconds, OAuthSettings *oauth)
{
    UnsecuredToken *token = &oauth->unsecured;
    oauth->source = TOKEN_UNSECURED;
    int64_t lifetime = 3600;
    if (seconds && !parse_int(seconds, 1, INT32_MAX, &lifetime))
        reading_fail(reading, entry, "the token's lifetime is not a positive number of seconds");
    token->lifetime = SECONDS(lifetime);
    FOR_EACH (const Claim, claim, token->claims)
        if (claim->type == CLAIM_STRING && text_equal(claim->name, principal_claim))
            token->principal = claim->values.items[0];
    if (text_is_blank(token->principal))
        reading_fail(reading, entry, "the unsecured token names no user; give its claim '%s'",
                     entry_quotable(reading->arena, principal_claim));
}

void read_unsecured_java(SettingsReader *reading, const LoginOptions *login, OAuthSettings *oauth)
{
    Arena *arena = reading->arena;
    const SettingEntry *entry = login->entry;
    FOR_EACH (const Property, option, login->module.options) {
        const char *name, *value = option->value;
        if ((name = words_after(option->key, "unsecuredLoginStringClaim_")))
            add_claim(reading, entry, (Claim){name, CLAIM_STRING, one_value(arena, value)},
                      &oauth->unsecured);
        else if ((name = words_after(option->key, "unsecuredLoginNumberClaim_")))
            add_claim(reading, entry,
                      (Claim){name, CLAIM_NUMBER, one_value(arena, json_number(reading, entry, value))},
                      &oauth->unsecured);
        else if ((name = words_after(option->key, "unsecuredLoginListClaim_")))
            /* The first character is the separator. */
            add_claim(reading, entry,
                      (Claim){name, CLAIM_LIST, words_split(arena, value, (char[]){*value, '\0'})},
                      &oauth->unsecured);
        else if ((name = words_after(option->key, "unsecuredLoginExtension_")))
            read_extension(reading, entry, (Property){name, value}, oauth);
    }
    const char *principal_claim = jaas_option(&login->module, "unsecuredLoginPrincipalClaimName");
    finish(reading, entry, principal_claim ? principal_claim : "sub",
           jaas_option(&login->module, "unsecuredLoginLifetimeSeconds"), oauth);
}

void read_unsecured_librdkafka(SettingsReader *reading, const SettingEntry *config, OAuthSettings *oauth)
{
    Arena *arena = reading->arena;
    const char *principal = "", *principal_claim = "sub", *scope = NULL, *scope_claim = "scope",
               *seconds = NULL;
    const struct {
        const char *name, **value;
    } options[] = {
        {"principal", &principal}, {"principalClaimName", &principal_claim},
        {"scope", &scope},         {"scopeClaimName", &scope_claim},
        {"lifeSeconds", &seconds},
    };
    StringList pairs = words_split(arena, config->value, " ");
    FOR_EACH (const char *, pair, pairs) {
        size_t length = strcspn(*pair, "="), i = 0;
        const char *name = arena_strndup(arena, *pair, length), *extension = words_after(name, "extension_");
        while (i < COUNT_OF(options) && !text_equal(options[i].name, name))
            i++;
        if (!(*pair)[length] || (i == COUNT_OF(options) && !extension))
            reading_fail(reading, config,
                         "expected NAME=VALUE with spaces between, for principal, principalClaimName, scope, "
                         "scopeClaimName, lifeSeconds or extension_NAME");
        else if (extension)
            read_extension(reading, config, (Property){extension, *pair + length + 1}, oauth);
        else
            *options[i].value = *pair + length + 1;
    }
    add_claim(reading, config, (Claim){principal_claim, CLAIM_STRING, one_value(arena, principal)},
              &oauth->unsecured);
    if (scope)
        add_claim(reading, config, (Claim){scope_claim, CLAIM_LIST, words_split(arena, scope, ",")},
                  &oauth->unsecured);
    finish(reading, config, principal_claim, seconds, oauth);
}
