/* Asks for one line on the terminal, such that only what is typed after the question can answer it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/typing.h"
#include "ui/term/input.h"

typedef enum PasteRule {
    PASTE_REFUSED, /* a paste ends the prompt, unanswered */
    PASTE_AS_TEXT, /* a paste is text on the line, and never submits it */
} PasteRule;

/* Where the person at standard input sees things, even if standard error goes elsewhere. */
int prompt_screen(void);
/* Reads standard input, which must be a terminal, and leaves it as it was found. The answer lives in the
 * arena. Fails with STATUS_REFUSED on Ctrl-C, Ctrl-D, a hang-up or a refused paste. */
const char *prompt_ask(Arena *arena, const char *question, PasteRule rule, Error *error);

/* The line editor behind it, fed a byte at a time. Zeroed but for `rule`, it is ready; free its text. */

typedef enum LineState {
    LINE_OPEN,
    LINE_ENTERED,
    LINE_CANCELLED,
    LINE_PASTED,
    LINE_HASTY, /* it came like a paste, or was typed while the link stalled; the line has been cleared */
} LineState;

typedef struct LineEditor {
    PasteRule rule;
    Buf text;
    Input input;
    Typing typing;
} LineEditor;

LineState prompt_feed(LineEditor *editor, unsigned char byte, int64_t now);
