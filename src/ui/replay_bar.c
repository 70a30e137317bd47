#include "ui/replay_bar.h"

#include "base/format.h"

#include <string.h>

/* Each cell has the colour of the worst of its frames. */
static void put_track(Line *line, const Player *player, size_t cells)
{
    size_t length = recording_length(player->recording);
    size_t here = player->frame * (cells - 1) / (length - 1);
    for (size_t cell = 0; cell < cells; cell++) {
        size_t first = cell * length / cells;
        Level worst = recording_moment(player->recording, first)->level;
        for (size_t frame = first; frame < (cell + 1) * length / cells; frame++)
            worst = MAX_OF(worst, recording_moment(player->recording, frame)->level);
        if (cell == here)
            line_put(line, STYLE_STRONG, "■");
        else
            line_put(line, worst == LEVEL_INFO ? STYLE_DIM : style_of_role(level_role(worst)),
                     cell < here ? "━" : "─");
    }
}

Line replay_bar_line(const Player *player, Arena *arena, int width)
{
    Line line = {.arena = arena}, place = {.arena = arena};
    line_badge(&line, STYLE_ACCENT, "NOT LIVE");
    line_put(&line, STYLE_STRONG, player->playing ? "  playing " : "  paused  ");

    const char *total = arena_printf(arena, "%zu", recording_length(player->recording));
    line_printf(&place, STYLE_PLAIN, " frame %*zu/%s ", (int)strlen(total), player->frame + 1, total);
    line_printf(&place, STYLE_DIM, " %s ", fmt_timestamp(player_moment(player)->at).text);
    int room = width - line_width(&line) - line_width(&place);
    if (room > 1)
        put_track(&line, player, (size_t)room);
    line_append(&line, &place);
    return line;
}
