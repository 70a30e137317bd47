#include "ui/commands.h"

#include "base/clock.h"

const char *why_not_frames(const Console *console)
{
    if (console_data_is_live(&console->data))
        return "That key works only on a recording.";
    return console_data_has_frames(&console->data) ? NULL : "This file holds a single snapshot.";
}

void toggle_play(Console *console, InputKey key UNUSED)
{
    player_toggle(console->data.player, clock_monotonic());
}

void step_frame(Console *console, InputKey key)
{
    player_step(console->data.player, key.code == ',' ? -1 : 1);
}

void seek_change(Console *console, InputKey key)
{
    bool back = key.code == '[';
    if (!player_seek_change(console->data.player, back ? -1 : 1))
        console_say(console, ROLE_DIM, "Nothing changes %s this frame.", back ? "before" : "after");
}

void seek_end(Console *console, InputKey key)
{
    Player *player = console->data.player;
    player_go(player, key.code == '<' ? 0 : recording_length(player->recording) - 1);
}
