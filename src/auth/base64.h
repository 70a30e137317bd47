/* Standard base64, with padding, through OpenSSL. Both append to `out`. */
#pragma once

#include "base/buf.h"

void base64_encode(Buf *out, const void *bytes, size_t length);
/* False, with nothing appended, if the text is not base64. */
bool base64_decode(Buf *out, const char *text, size_t length);
