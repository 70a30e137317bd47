#include "sources/recording/player.h"

const Moment *player_moment(const Player *player)
{
    return recording_moment(player->recording, player->frame);
}

static bool player_at_end(const Player *player)
{
    return player->goal + 1 == recording_length(player->recording);
}

void player_go(Player *player, size_t frame)
{
    player->playing = false;
    if (frame < recording_length(player->recording))
        player->goal = frame;
}

/* A step back from 0 wraps around, to a frame that is not there. */
void player_step(Player *player, int step)
{
    player_go(player, player->goal + (size_t)step);
}

bool player_seek_change(Player *player, int step)
{
    size_t length = recording_length(player->recording), frame = player->goal + (size_t)step;
    while (frame < length && !recording_moment(player->recording, frame)->changed)
        frame += (size_t)step;
    player_go(player, frame);
    return frame < length;
}

void player_toggle(Player *player, int64_t now)
{
    player->playing = !player->playing;
    if (player->playing && player_at_end(player))
        player->goal = 0;
    player->due = now + PLAYER_PACE;
}

Snapshot *player_advance(Player *player, int64_t now)
{
    if (player->playing && now >= player->due && !player_at_end(player)) {
        player->goal++;
        player->due = now + PLAYER_PACE;
    }
    player->playing &= !player_at_end(player);
    if (player->goal == player->frame)
        return NULL;
    Snapshot *snapshot = recording_frame(player->recording, player->goal, &player->problem);
    if (snapshot)
        player->frame = player->goal;
    else
        player_go(player, player->frame);
    return snapshot;
}
