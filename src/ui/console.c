#include "ui/console.h"

#include "base/clock.h"
#include "ui/screen.h"
#include "ui/term/terminal.h"

#define FRAME_TIME 25 /* the least between two frames, so that held keys do not flood a slow link */
#define TICK_TIME 200 /* the most: the journal has no descriptor to wait on */

static void draw(Console *console, Terminal *terminal, Arena *arena)
{
    Canvas canvas = terminal_canvas(terminal, arena);
    screen_draw(console, &canvas);
    terminal_show(terminal, &canvas);
    Focus focus = screen_focus(console, arena);
    poller_focus(console->data.poller, &focus);
    if (console->requests.discard_input)
        terminal_discard_input(terminal);
    console->requests.discard_input = false;
}

static void handle_keys(Console *console, Terminal *terminal, const KeyList *keys)
{
    Requests *requests = &console->requests;
    for (size_t i = 0; i < keys->count && !requests->discard_input && !requests->quit; i++)
        console_key(console, keys->items[i]);
    if (requests->suspend)
        terminal_suspend(terminal);
    if (requests->repaint)
        terminal_repaint(terminal);
    requests->suspend = requests->repaint = false;
}

static void loop(Console *console, Terminal *terminal)
{
    int64_t next_frame = 0;
    for (bool alive = true; alive && !console->requests.quit;) {
        Arena arena = {0};
        int64_t timeout = next_frame - clock_monotonic();
        int wake_fd = -1;
        if (timeout <= 0) {
            console_tick(console);
            draw(console, terminal, &arena);
            next_frame = clock_monotonic() + FRAME_TIME;
            timeout = TICK_TIME;
            wake_fd = poller_fd(console->data.poller);
        }
        KeyList keys = {0};
        alive = terminal_wait(terminal, wake_fd, timeout, &arena, &keys);
        handle_keys(console, terminal, &keys);
        arena_free(&arena);
    }
}

bool console_run(const Settings *settings, Error *error)
{
    Console console;
    Terminal *terminal = console_open(&console, settings, error) ? terminal_open(error) : NULL;
    if (terminal) {
        if (terminal_notice(terminal))
            console_say(&console, ROLE_WARNING, "%s", terminal_notice(terminal));
        loop(&console, terminal);
        terminal_close(terminal);
    }
    console_close(&console);
    return terminal != NULL;
}
