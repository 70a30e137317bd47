#include "auth/jwt.h"

#include "base/base64.h"
#include "base/json_read.h"
#include "base/json_write.h"

#include <string.h>

#define LATEST_SECOND 253402300799.0 /* of the year 9999 */

static void put_number(JsonWriter *json, const char *key, const char *number)
{
    /* The writer has only whole numbers, so it writes a 0 that is then replaced. */
    json_put_int(json, key, 0);
    json->out.length--;
    buf_puts(&json->out, number);
}

static void put_time(JsonWriter *json, const char *key, int64_t time, Arena *arena)
{
    put_number(json, key, arena_printf(arena, "%lld.%03d", (long long)(time / 1000), (int)(time % 1000)));
}

const char *jwt_unsecured(Arena *arena, const UnsecuredToken *wanted, int64_t now)
{
    static const char header[] = "{\"alg\":\"none\"}";
    JsonWriter claims = {0};
    json_begin_object(&claims, NULL);
    put_time(&claims, "iat", now, arena);
    put_time(&claims, "exp", now + wanted->lifetime, arena);
    FOR_EACH (const Claim, claim, wanted->claims)
        if (claim->type == CLAIM_LIST)
            json_put_strings(&claims, claim->name, &claim->values);
        else if (claim->type == CLAIM_NUMBER)
            put_number(&claims, claim->name, claim->values.items[0]);
        else
            json_put_string(&claims, claim->name, claim->values.items[0]);
    json_end_object(&claims);

    Buf token = {0};
    base64url_encode(&token, header, strlen(header));
    buf_putc(&token, '.');
    base64url_encode(&token, claims.out.data, claims.out.length);
    buf_putc(&token, '.');
    buf_free(&claims.out);
    return buf_finish(&token, arena);
}

int64_t jwt_expiry(const char *token)
{
    const char *start = strchr(token, '.'), *end = start ? strchr(start + 1, '.') : NULL;
    Buf text = {0};
    cJSON *claims = end && base64url_decode(&text, start + 1, (size_t)(end - start - 1))
                        ? json_parse(buf_text(&text), text.length, "the token", NULL)
                        : NULL;
    double seconds = cJSON_GetNumberValue(json_get(claims, "exp")); /* NaN if it is missing */
    cJSON_Delete(claims);
    buf_free(&text);
    return seconds >= 0 && seconds <= LATEST_SECOND ? (int64_t)(seconds * 1000 + 0.5) : UNKNOWN;
}
