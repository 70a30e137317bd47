/* Text files as people save them. Everything that reads a user's text gets it through here.
 * Not by iconv: its UTF-16 is a module that glibc loads at run time, and a minimal host may lack it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef enum Encoding {
    ENCODING_PLAIN, /* UTF-8, or bytes that are passed on as they are */
    ENCODING_UTF8_BOM,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
} Encoding;

/* Rewrites `text` as UTF-8 with no byte-order mark and "\n" line ends, and returns what it was. UTF-16 is
 * recognised without a mark too; a broken character in it becomes U+FFFD. NUL bytes may remain. */
Encoding decode_text(Buf *text);
/* file_read into an empty buffer, then decode_text. `encoding` may be NULL. */
bool decode_file(const char *path, size_t limit, Buf *text, Encoding *encoding, Error *error);

/* The steps of decode_text, for text that comes in blocks: which UTF-16 it starts as, or else
 * ENCODING_PLAIN; and whole characters of that rewritten as UTF-8. */
Encoding decode_sniff(const Buf *text);
void decode_utf16(Buf *text, Encoding encoding);

/* The character that starts with this UTF-16 unit. One above U+FFFF has used `next` too. */
uint32_t decode_character(uint32_t unit, uint32_t next);
void decode_put_utf8(Buf *out, uint32_t character);
