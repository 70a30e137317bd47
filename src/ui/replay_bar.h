/* The header's row for a recording of several frames: whether it plays, and where it stands. */
#pragma once

#include "sources/recording/player.h"
#include "ui/term/line.h"

Line replay_bar_line(const Player *player, Arena *arena, int width);
