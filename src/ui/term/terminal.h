/* The terminal, and the one place that calls ncurses. There is at most one, used by one thread. */
#pragma once

#include "base/error.h"
#include "ui/term/canvas.h"
#include "ui/term/input.h"

typedef struct Terminal Terminal;

/* Takes over the screen, the signals that concern it, and standard error if that is the screen too.
 * Fails with STATUS_FAILED. */
Terminal *terminal_open(Error *error);
/* Puts everything back as it was found. */
void terminal_close(Terminal *terminal);
/* What the operator should know of how it was set up, or NULL. */
const char *terminal_notice(const Terminal *terminal);

/* A blank frame of the terminal's present size. */
Canvas terminal_canvas(Terminal *terminal, Arena *arena);
/* Sends what differs from the frame before. */
void terminal_show(Terminal *terminal, const Canvas *canvas);
/* Makes the next frame be sent whole. */
void terminal_repaint(Terminal *terminal);
/* Stops the job as Ctrl-Z would, and returns when it is continued. */
void terminal_suspend(Terminal *terminal);

/* Waits up to `timeout` milliseconds for keys, a signal, or `wake_fd` (ignored if negative) to be readable.
 * Returns false when it is time to leave: the terminal is gone, or a signal said so. */
bool terminal_wait(Terminal *terminal, int wake_fd, int64_t timeout, Arena *arena, KeyList *keys);
/* Drops all that has been typed so far. */
void terminal_discard_input(Terminal *terminal);
