/* What the command line prints. A command fills an Output, which is written once, at its end, so that
 * standard output holds one whole answer. Messages and progress go to standard error as they happen. */
#pragma once

#include "base/doc.h"
#include "base/json_write.h"
#include "config/settings.h"

#define OUTPUT_FORMAT 1

/* Zeroed, it is ready. */
typedef struct Output {
    Buf text; /* already gated */
    JsonWriter json;
    const Settings *settings; /* if set, they fit the commands in each Doc; see config/shown_commands.h */
} Output;

/* The document, open for members: "format" is in it, and output_flush ends it. */
JsonWriter *output_json(Output *output);
void output_doc(Output *output, const Doc *doc);
/* Writes and frees it. On failure errno says why. */
bool output_flush(Output *output);

/* Gated text as it suits this descriptor: wrapped and coloured for a terminal, plain for anything else. */
void output_render(const Doc *doc, int fd, Buf *out);
/* One gated line on standard error. It is dropped if nobody reads, as on a stalled SSH link. */
void output_say(Role role, const char *format, ...) PRINTF_LIKE(2, 3);
/* On standard error, in full, the commands that a message advises. */
void output_say_advice(const Settings *settings, const char *message);
