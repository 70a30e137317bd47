/* What the tour says over its recording. lab/tour.py marks the frames at which it speaks. */
#pragma once

#include "sources/recording/player.h"
#include "ui/term/line.h"

/* Call it at each new frame: it pauses where there is something to try. */
void tour_follow(Player *player);
/* The words for the frame on screen. */
LineList tour_caption(const Player *player, Arena *arena, int width);
