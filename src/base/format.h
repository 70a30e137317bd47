/* Values as people read them. Each function returns its text by value, so that it can stand in an
 * argument list: printf("%s", fmt_count(n).text). A negative quantity is UNKNOWN, and reads "?". */
#pragma once

#include "base/ids.h"

typedef struct ShortText {
    char text[120];
} ShortText;

ShortText fmt_count(int64_t count);                     /* 9,000 */
ShortText fmt_counted(int64_t count, const char *noun); /* 1 partition; 1,200 partitions */
ShortText fmt_bytes(int64_t bytes);                     /* 1.5 GB, in powers of 1,000 */
ShortText fmt_rate(int64_t bytes_per_second);           /* 50 MB/s */
ShortText fmt_duration(int64_t milliseconds);           /* 45 s; 6 min; 2 h 5 min; 3 d 4 h */
ShortText fmt_time(int64_t wall_milliseconds);          /* 03:06:11, in the local zone */
ShortText fmt_timestamp(int64_t wall_milliseconds);     /* 2026-04-10T03:06:11Z */
ShortText fmt_ids(IdList list);                         /* 1,2,3 or "none"; a long list ends in "..." */
ShortText fmt_nodes(const char *noun, IdList list);     /* broker 1; brokers 1, 2 and 3 */

/* Room for the longest name that DNS allows. */
typedef struct AddressText {
    char text[272];
} AddressText;

/* kafka-1:9092; [::1]:9092. A port that is not positive is left out, and a NULL host reads "?". */
AddressText fmt_address(const char *host, int port);
