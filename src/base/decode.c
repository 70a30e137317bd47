#include "base/decode.h"

#include "base/file.h"

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    REPLACEMENT = 0xFFFD,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_BITS = 10,
    UNITS_SAMPLED = 64,
};

static uint32_t unit_at(const Buf *text, size_t index, Encoding encoding)
{
    const unsigned char *pair = (const unsigned char *)text->data + 2 * index;
    return encoding == ENCODING_UTF16_LE ? (uint32_t)pair[1] << 8 | pair[0]
                                         : (uint32_t)pair[0] << 8 | pair[1];
}

/* Without a mark, the sign is that most of the first characters read as ASCII. */
static bool is_utf16(const Buf *text, Encoding encoding)
{
    size_t sampled = MIN_OF(text->length / 2, (size_t)UNITS_SAMPLED), ascii = 0;
    for (size_t i = 0; i < sampled; i++) {
        uint32_t unit = unit_at(text, i, encoding);
        ascii += unit > 0 && unit < 0x80;
    }
    return sampled > 0 && (unit_at(text, 0, encoding) == BYTE_ORDER_MARK || ascii > sampled / 2);
}

Encoding decode_sniff(const Buf *text)
{
    if (is_utf16(text, ENCODING_UTF16_LE))
        return ENCODING_UTF16_LE;
    return is_utf16(text, ENCODING_UTF16_BE) ? ENCODING_UTF16_BE : ENCODING_PLAIN;
}

void decode_put_utf8(Buf *out, uint32_t character)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buf_putc(out, (char)(leads[more] | character >> (6 * more)));
    while (more-- > 0)
        buf_putc(out, (char)(0x80 | (character >> (6 * more) & 0x3F)));
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

uint32_t decode_character(uint32_t unit, uint32_t next)
{
    if (is_surrogate(unit, HIGH_SURROGATE) && is_surrogate(next, LOW_SURROGATE))
        return 0x10000 + ((unit - HIGH_SURROGATE) << SURROGATE_BITS) + (next - LOW_SURROGATE);
    return is_surrogate(unit, HIGH_SURROGATE) || is_surrogate(unit, LOW_SURROGATE) ? REPLACEMENT : unit;
}

void decode_utf16(Buf *text, Encoding encoding)
{
    Buf out = {0};
    size_t count = text->length / 2;
    for (size_t i = 0; i < count; i++) {
        uint32_t next = i + 1 < count ? unit_at(text, i + 1, encoding) : 0;
        uint32_t character = decode_character(unit_at(text, i, encoding), next);
        i += character > UINT16_MAX;
        decode_put_utf8(&out, character);
    }
    if (text->length % 2 != 0)
        decode_put_utf8(&out, REPLACEMENT);
    buf_free(text);
    *text = out;
}

/* Drops the first `skip` bytes too. A terminal's capture may end a line with several CRs. */
static void normalise_line_ends(Buf *text, size_t skip)
{
    size_t kept = 0;
    for (size_t i = skip; i < text->length; i++) {
        char byte = text->data[i], next = text->data[i + 1];
        if (byte != '\r')
            text->data[kept++] = byte;
        else if (next != '\n' && next != '\r')
            text->data[kept++] = '\n';
    }
    text->data[kept] = '\0';
    text->length = kept;
}

Encoding decode_text(Buf *text)
{
    if (text->length == 0)
        return ENCODING_PLAIN;
    Encoding encoding = decode_sniff(text);
    if (encoding != ENCODING_PLAIN)
        decode_utf16(text, encoding);

    size_t mark = file_bom_length(buf_text(text));
    normalise_line_ends(text, mark);
    return encoding == ENCODING_PLAIN && mark > 0 ? ENCODING_UTF8_BOM : encoding;
}

bool decode_file(const char *path, size_t limit, Buf *text, Encoding *encoding, Error *error)
{
    if (!file_read(path, limit, text, error))
        return false;
    Encoding found = decode_text(text);
    if (encoding)
        *encoding = found;
    return true;
}
