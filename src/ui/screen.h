/* Puts the console on a canvas: the header, the panes or a dialog, and the footer. */
#pragma once

#include "ui/state.h"

void screen_draw(Console *console, Canvas *canvas);
/* What the last frame showed, for the poller to keep fresh. It points into the console's data and the arena.
 */
Focus screen_focus(const Console *console, Arena *arena);
