/* Gives the terminal back when ncurses cannot be called: after a crash, a fatal signal or `die` on any
 * thread, or while a write to a stalled link is blocked. */
#pragma once

#include "base/base.h"

#include <termios.h>

/* Until rescue_disarm, whatever kills the process first restores these modes and writes these bytes. Standard
 * error, if it is the terminal, is silenced meanwhile. */
void rescue_arm(const struct termios *modes, const char *farewell);
void rescue_disarm(void);
/* Rescues after some seconds, unless disarmed by then, and lets the process go on with its output discarded.
 * Safe in a signal handler. */
void rescue_soon(void);
/* False while the shell has the terminal, as after `bg`. Safe in a signal handler. */
bool rescue_in_foreground(void);
