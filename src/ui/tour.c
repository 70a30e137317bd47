#include "ui/tour.h"

#include "base/text.h"
#include "sources/saved.h"
#include "ui/state.h"
#include "ui/term/wrap.h"

typedef struct Caption {
    const char *mark, *text;
    Hint cues[3]; /* the screen tests press these */
    bool pauses;
} Caption;

/* clang-format off */
static const Caption captions[] = {
    {"healthy", "A real outage, recorded on Kafka. Four brokers, and all is well. For now.",
        .cues = {{"P", "pause"}, {"]", "next change"}, {"q", "quit"}}},
    {"stalling", "Brokers 2 and 3 stall and fall behind. Then broker 1, the leader, dies.",
        .cues = {{"P", "pause"}, {"]", "next change"}, {"q", "quit"}}},
    {TOUR_PAGED, "You are paged. Kafka would elect a replica with 1,000 records; one has 9,000.",
        .cues = {{"2 Down Enter", "the replicas"}, {"c 3 d", "answer, and review"}, {"P", "continue"}}, .pauses = true},
    {"electing", "Broker 1 will never return. One phrase covers all that this must lose.",
        .cues = {{"6", "the timeline"}, {"P", "pause"}}},
    {"cut", "Online again. But payments refuses writes, and billing would skip records.",
        .cues = {{"7 Enter", "see the group"}, {"c 3 d", "review the rest"}, {"P", "continue"}}, .pauses = true},
    {"moving", "A second phrase covers the rest: new replicas, billing's rewind, the leaders.",
        .cues = {{"2", "watch the partitions"}, {"P", "pause"}}},
    {"recovered", "Every partition is healthy again. On your own cluster: kmedic -b HOST:PORT",
        .cues = {{"6", "the timeline"}, {"[", "step back"}, {"P", "play again"}}},
};
/* clang-format on */

static const Caption *caption_at(const Player *player, size_t frame)
{
    for (size_t i = 0; i < COUNT_OF(captions); i++)
        if (text_equal(captions[i].mark, recording_moment(player->recording, frame)->mark))
            return &captions[i];
    return NULL;
}

void tour_follow(Player *player)
{
    const Caption *caption = caption_at(player, player->frame);
    if (caption && caption->pauses)
        player->playing = false;
}

LineList tour_caption(const Player *player, Arena *arena, int width)
{
    const Caption *caption = NULL;
    for (size_t frame = player->frame + 1; frame > 0 && !caption; frame--)
        caption = caption_at(player, frame - 1);
    LineList lines = {0};
    if (!caption)
        return lines;

    Line text = {.arena = arena}, cues = {.arena = arena};
    line_printf(&text, STYLE_ACCENT, " %s", caption->text);
    line_wrap(&text, width, 1, &lines);
    FOR_EACH (Line, line, lines) {
        line_fill(line, STYLE_ACCENT, " ", width);
        FOR_EACH (Cell, cell, line->cells)
            cell->reversed = true;
    }
    line_put(&cues, STYLE_STRONG, " Try:");
    for (const Hint *cue = caption->cues; cue < caption->cues + COUNT_OF(caption->cues) && cue->key; cue++) {
        line_printf(&cues, STYLE_ACCENT, "  %s", cue->key);
        line_printf(&cues, STYLE_PLAIN, " %s ", cue->word);
    }
    line_wrap(&cues, width, 1, &lines);
    return lines;
}
