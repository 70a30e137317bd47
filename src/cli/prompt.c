#include "cli/prompt.h"

#include "base/clock.h"
#include "base/decode.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"

enum {
    LONGEST_LINE = 2000,
    SIGNAL_CHECK = 100, /* milliseconds */
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void erase_character(Buf *text)
{
    while (text->length > 0) {
        unsigned char last = (unsigned char)text->data[--text->length];
        text->data[text->length] = '\0';
        if ((last & 0xc0) != 0x80)
            return;
    }
}

static void insert(LineEditor *editor, InputKey key, int64_t now)
{
    if (editor->text.length == 0)
        editor->typing = (Typing){0};
    typing_note(&editor->typing, now);
    if (editor->text.length < LONGEST_LINE && !(key.pasted && editor->rule == PASTE_REFUSED))
        decode_put_utf8(&editor->text, key.code);
}

static LineState enter(LineEditor *editor)
{
    if (editor->rule != PASTE_REFUSED || editor->text.length == 0 || !typing_is_paste(&editor->typing))
        return LINE_ENTERED;
    buf_clear(&editor->text);
    return LINE_HASTY;
}

LineState prompt_feed(LineEditor *editor, unsigned char byte, int64_t now)
{
    if (byte == CONTROL('C'))
        return LINE_CANCELLED;
    /* One byte completes at most one key. The time stands still, so a stalled paste stays a paste. */
    bool was_pasting = editor->input.pasting;
    InputKey key = {0};
    input_feed(&editor->input, (const char *)&byte, 1, 0, NULL, &(KeyList){&key, 0, 1});
    /* Refused only at its end, so that none of it is left over for the shell. */
    if (was_pasting && !editor->input.pasting && editor->rule == PASTE_REFUSED)
        return LINE_PASTED;
    if (key_is_text(key))
        insert(editor, key, now);
    else if (key.code == INPUT_ENTER)
        return enter(editor);
    else if (key.code == CONTROL('D'))
        return LINE_CANCELLED;
    else if (key.code == INPUT_BACKSPACE)
        erase_character(&editor->text);
    else if (key.code == CONTROL('U'))
        buf_clear(&editor->text);
    return LINE_OPEN;
}

int prompt_screen(void)
{
    return isatty(STDERR_FILENO) ? STDERR_FILENO : STDIN_FILENO;
}

static bool show(const char *text)
{
    return file_write_all(prompt_screen(), text, strlen(text));
}

/* Draws as much of the line's end as fits on one row, where it can be drawn over. */
static void draw(const LineEditor *editor)
{
    struct winsize size = {0};
    size_t room = ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 4 ? size.ws_col - 3U : 77;
    Buf gated = {0};
    text_escape(&gated, buf_text(&editor->text));
    const char *tail = buf_text(&gated) + (gated.length > room ? gated.length - room : 0);
    while ((*tail & 0xc0) == 0x80)
        tail++;
    Buf row = {0};
    buf_printf(&row, "\r> %s\033[K", tail);
    show(row.data);
    buf_free(&row);
    buf_free(&gated);
}

static bool ending_signal_waits(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]))
            return true;
    return false;
}

static LineState edit(LineEditor *editor)
{
    LineState state = LINE_OPEN;
    draw(editor);
    while (state == LINE_OPEN) {
        int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, SIGNAL_CHECK);
        if (ending_signal_waits() || (ready < 0 && errno != EINTR))
            return LINE_CANCELLED;
        if (ready <= 0)
            continue;
        unsigned char bytes[256];
        ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
        if (got <= 0)
            return LINE_CANCELLED;
        int64_t now = clock_monotonic();
        for (ssize_t i = 0; i < got && state == LINE_OPEN; i++)
            state = prompt_feed(editor, bytes[i], now);
        if (state == LINE_HASTY && show("\rThat came all at once, like a paste: type the phrase.\033[K\n"))
            state = LINE_OPEN;
        draw(editor);
    }
    return state;
}

/* TCSAFLUSH discards what was typed ahead, on the way in and on the way out. */
static LineState converse(const struct termios *found, const char *question, LineEditor *editor)
{
    struct termios raw = *found;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    Buf asked = {0};
    text_escape(&asked, question);
    buf_putc(&asked, '\n');
    bool ready = show(PASTE_MODE_ON) && tcsetattr(STDIN_FILENO, TCSAFLUSH, &raw) == 0 && show(asked.data);
    LineState state = ready ? edit(editor) : LINE_CANCELLED;
    show(PASTE_MODE_OFF "\n");
    tcsetattr(STDIN_FILENO, TCSAFLUSH, found);
    buf_free(&asked);
    return state;
}

const char *prompt_ask(Arena *arena, const char *question, PasteRule rule, Error *error)
{
    /* A signal waits until the terminal is restored. */
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    struct termios found;
    LineEditor editor = {.rule = rule};
    LineState state =
        tcgetattr(STDIN_FILENO, &found) == 0 ? converse(&found, question, &editor) : LINE_CANCELLED;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    const char *answer = buf_finish(&editor.text, arena);
    if (state == LINE_ENTERED)
        return answer;
    error_set(error, STATUS_REFUSED, "%s",
              state == LINE_PASTED ? "a paste never confirms: the phrase must be typed" : "not confirmed");
    return NULL;
}
