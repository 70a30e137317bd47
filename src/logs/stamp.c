#include "logs/stamp.h"

#include "base/clock.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_number(const char **at, int least_digits, int most_digits, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most_digits && is_digit(**at); digits++)
        *value = *value * 10 + *(*at)++ - '0';
    return digits >= least_digits;
}

static bool take_one_of(const char **at, char one, char other)
{
    bool found = **at == one || **at == other;
    *at += found;
    return found;
}

static bool take_month(const char **at, int *month)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t i = 0; **at >= 'A' && **at <= 'S' && i < 12; i++)
        if (strncmp(*at, names + 3 * i, 3) == 0) {
            *month = (int)i + 1;
            *at += 3;
            return true;
        }
    return false;
}

typedef struct Date {
    int year, month, day;
} Date;

/* timegm would do, but takes a lock and most of the time that a line may cost. */
static int64_t days_since_1970(Date date)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int leap_years = (date.year - (date.month <= 2) - 1968) / 4;
    return (int64_t)(date.year - 1970) * 365 + leap_years + before[date.month - 1] + date.day - 1;
}

/* 2026-04-10, 2026/4/10 or 26/04/10 */
static const char *read_numeric_date(const char *at, Date *date)
{
    if (!take_number(&at, 2, 4, &date->year) || !take_one_of(&at, '-', '/') ||
        !take_number(&at, 1, 2, &date->month) || !take_one_of(&at, '-', '/') ||
        !take_number(&at, 1, 2, &date->day))
        return NULL;
    date->year += date->year < 100 ? 2000 : 0;
    return at;
}

/* 10 Apr 2026 or 10-Apr-2026 */
static const char *read_worded_date(const char *at, Date *date)
{
    bool found = take_number(&at, 1, 2, &date->day) && take_one_of(&at, ' ', '-') &&
                 take_month(&at, &date->month) && take_one_of(&at, ' ', '-') &&
                 take_number(&at, 4, 4, &date->year);
    return found ? at : NULL;
}

/* Apr 10 */
static const char *read_syslog_date(const char *at, Date *date)
{
    date->year = 1970;
    if (!take_month(&at, &date->month) || *at != ' ')
        return NULL;
    at += strspn(at, " ");
    return take_number(&at, 1, 2, &date->day) ? at : NULL;
}

static const char *read_date(const char *text, int64_t *days)
{
    Date date;
    const char *at = read_numeric_date(text, &date);
    at = at ? at : read_worded_date(text, &date);
    at = at ? at : read_syslog_date(text, &date);
    if (!at || !take_one_of(&at, ' ', 'T') || date.year < 1970 || date.year > 2099 || date.month < 1 ||
        date.month > 12 || date.day < 1 || date.day > 31)
        return NULL;
    *days = days_since_1970(date);
    return at;
}

const char *stamp_read(const char *text, int64_t *time)
{
    int64_t days = 0;
    const char *at = read_date(text, &days);
    at = at ? at : text;
    int hour, minute, second, milliseconds = 0;
    if (!take_number(&at, 1, 2, &hour) || *at++ != ':' || !take_number(&at, 2, 2, &minute) || *at++ != ':' ||
        !take_number(&at, 2, 2, &second) || hour > 23 || minute > 59 || second > 60)
        return NULL;
    if ((*at == ',' || *at == '.') && is_digit(at[1]))
        for (int worth = 100; is_digit(*++at); worth /= 10)
            milliseconds += (*at - '0') * worth;
    if (*at == 'Z')
        at++;
    else if ((*at == '+' || *at == '-') && is_digit(at[1]))
        at += 1 + strspn(at + 1, "0123456789:");
    *time = MINUTES((days * 24 + hour) * 60 + minute) + SECONDS(second) + milliseconds;
    return at;
}

uint32_t stamp_form(const char *text, const char *end)
{
    uint32_t form = memchr(text, 'T', (size_t)(end - text)) ? FORM_ISO : 0;
    /* The shortest stamp, 1:02:03, is longer than the longest offset. */
    for (const char *at = end - strlen("+02:00"); at < end; at++)
        form |= *at == '+' || *at == '-' ? FORM_OFFSET : 0;
    return form | (end[-1] == 'Z' ? FORM_UTC : 0);
}

bool stamp_has_year(int64_t time)
{
    return time >= MINUTES(366 * 24 * 60);
}

int64_t stamp_from_epoch(double number)
{
    if (!(number >= 1e8 && number < 1e19))
        return UNKNOWN;
    number *= 1000;
    while (number >= 1e13)
        number /= 1000;
    return (int64_t)number;
}
