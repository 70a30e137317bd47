/* Base64 through OpenSSL: the standard one, with padding. Each function appends to `out`. */
#pragma once

#include "base/buf.h"

void base64_encode(Buf *out, const void *bytes, size_t length);
/* False, with nothing appended, if the text is not base64. */
bool base64_decode(Buf *out, const char *text, size_t length);

/* The same in the alphabet for URLs, with no padding. */
void base64url_encode(Buf *out, const void *bytes, size_t length);
bool base64url_decode(Buf *out, const char *text, size_t length);
