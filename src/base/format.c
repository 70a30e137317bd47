#include "base/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const ShortText unknown = {"?"};

PRINTF_LIKE(2, 3) static void append(ShortText *out, const char *format, ...)
{
    size_t used = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + used, sizeof out->text - used, format, arguments);
    va_end(arguments);
}

ShortText fmt_count(int64_t count)
{
    if (count < 0)
        return unknown;
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    ShortText out = {0};
    char *at = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}

ShortText fmt_counted(int64_t count, const char *noun)
{
    ShortText out = fmt_count(count);
    append(&out, " %s%s", noun, count == 1 ? "" : "s");
    return out;
}

ShortText fmt_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    if (bytes < 0)
        return unknown;
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;

    /* Integers only, because %f would follow the locale's decimal mark. */
    int tenths = (int)(value * 10 + 0.5);
    ShortText out = {0};
    if (tenths < 100 && tenths % 10)
        append(&out, "%d.%d %s", tenths / 10, tenths % 10, units[unit]);
    else
        append(&out, "%d %s", (int)(value + 0.5), units[unit]);
    return out;
}

ShortText fmt_rate(int64_t bytes_per_second)
{
    ShortText out = fmt_bytes(bytes_per_second);
    if (bytes_per_second >= 0)
        append(&out, "/s");
    return out;
}

ShortText fmt_duration(int64_t milliseconds)
{
    if (milliseconds < 0)
        return unknown;
    int64_t seconds = milliseconds / 1000, minutes = seconds / 60, hours = minutes / 60;
    ShortText out = {0};
    if (minutes == 0)
        append(&out, "%" PRId64 " s", seconds);
    else if (hours == 0)
        append(&out, "%" PRId64 " min", minutes);
    else if (hours < 24)
        append(&out, "%" PRId64 " h %" PRId64 " min", hours, minutes % 60);
    else
        append(&out, "%" PRId64 " d %" PRId64 " h", hours / 24, hours % 24);
    return out;
}

ShortText fmt_time(int64_t wall_milliseconds)
{
    time_t seconds = wall_milliseconds / 1000;
    struct tm parts;
    if (wall_milliseconds < 0 || !localtime_r(&seconds, &parts))
        return unknown;
    ShortText out = {0};
    strftime(out.text, sizeof out.text, "%H:%M:%S", &parts);
    return out;
}

ShortText fmt_timestamp(int64_t wall_milliseconds)
{
    time_t seconds = wall_milliseconds / 1000;
    struct tm parts;
    if (wall_milliseconds < 0 || !gmtime_r(&seconds, &parts))
        return unknown;
    ShortText out = {0};
    strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}

/* Whether one more id, and then a note on the rest, would still fit. */
static bool has_room(const ShortText *out)
{
    return strlen(out->text) + 40 < sizeof out->text;
}

ShortText fmt_ids(IdList list)
{
    if (list.count == 0)
        return (ShortText){"none"};
    ShortText out = {0};
    size_t shown = 0;
    for (; shown < list.count && has_room(&out); shown++)
        append(&out, "%s%d", shown ? "," : "", list.ids[shown]);
    if (shown < list.count)
        append(&out, ",...");
    return out;
}

ShortText fmt_nodes(const char *noun, IdList list)
{
    ShortText out = {0};
    append(&out, "%s%s%s", list.count ? "" : "no ", noun, list.count > 1 ? "s" : "");
    size_t shown = 0;
    for (; shown < list.count && has_room(&out); shown++) {
        const char *separator = shown + 1 == list.count ? " and " : ", ";
        append(&out, "%s%d", shown ? separator : " ", list.ids[shown]);
    }
    if (shown < list.count)
        append(&out, " and %zu more", list.count - shown);
    return out;
}

AddressText fmt_address(const char *host, int port)
{
    AddressText out;
    bool bracketed = host && strchr(host, ':') && *host != '[';
    int length = snprintf(out.text, sizeof out.text, bracketed ? "[%.255s]" : "%.255s", host ? host : "?");
    if (host && port > 0)
        snprintf(out.text + length, sizeof out.text - (size_t)length, ":%d", port);
    return out;
}
