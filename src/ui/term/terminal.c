#include "ui/term/terminal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/parse.h"
#include "base/text.h"
#include "ui/term/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define DEFAULT_ESCAPE_DELAY 40
#define MOST_CELLS_A_SIDE 1000 /* a terminal can claim 65,535 */

static const int caught_signals[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGTERM, SIGHUP, SIGQUIT};

struct Terminal {
    SCREEN *screen;
    Input input;
    attr_t attributes[STYLE_COUNT];
    short pairs[STYLE_COUNT];
    int signal_pipe[2];
    struct sigaction earlier_handlers[COUNT_OF(caught_signals)];
    struct termios found_modes;
    bool taken;                               /* between take_over and give_back */
    volatile sig_atomic_t leaving, continued; /* set by signals */
    char notice[200];
};

/* A signal handler takes no argument, so it finds the terminal here. */
static Terminal *volatile the_terminal;

static void on_signal(int number)
{
    int saved = errno;
    unsigned char byte = (unsigned char)number;
    Terminal *terminal = the_terminal;
    if (!terminal)
        return;
    if (number == SIGCONT) {
        terminal->continued = true;
    } else if (number != SIGWINCH && number != SIGTSTP) {
        terminal->leaving = true;
        rescue_soon(); /* the loop may be stuck in a write to a stalled link */
    }
    /* A write can fail only on a full pipe, which wakes the loop as well. */
    if (write(terminal->signal_pipe[1], &byte, 1) < 0)
        errno = saved;
}

static void catch_signals(Terminal *terminal)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i], &action, &terminal->earlier_handlers[i]);
}

static void release_signals(Terminal *terminal)
{
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i], &terminal->earlier_handlers[i], NULL);
    the_terminal = NULL;
    close(terminal->signal_pipe[0]);
    close(terminal->signal_pipe[1]);
}

static void mark_pastes(const char *sequence)
{
    file_write_all(STDOUT_FILENO, sequence, strlen(sequence));
}

/* Appends a terminfo string without its padding, which is spelled $<5>. */
static void put_capability(Buf *out, const char *text)
{
    for (; text && *text; text++) {
        const char *padding_end = text_starts_with(text, "$<") ? strchr(text, '>') : NULL;
        if (padding_end)
            text = padding_end;
        else
            buf_putc(out, *text);
    }
}

/* What endwin would write, prepared while it is safe to ask. */
static void spell_farewell(Buf *out)
{
    static const char *const names[] = {"sgr0", "op", "cnorm", "rmcup"};
    buf_puts(out, PASTE_OFF);
    if (!tigetstr("rmcup"))
        put_capability(out, tigetstr("clear"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        put_capability(out, tigetstr(names[i]));
}

static void take_over(Terminal *terminal)
{
    Buf farewell = {0};
    spell_farewell(&farewell);
    rescue_arm(&terminal->found_modes, buf_text(&farewell));
    buf_free(&farewell);
    terminal->taken = true;
    clearok(curscr, true);
    refresh();
    mark_pastes(PASTE_ON);
}

static void give_back(Terminal *terminal)
{
    if (!terminal->taken)
        return;
    terminal->taken = false;
    /* From the background, any of this would stop the job. */
    if (rescue_in_foreground()) {
        mark_pastes(PASTE_OFF);
        endwin();
        /* What was typed for the console must not run in the shell. */
        tcflush(STDIN_FILENO, TCIFLUSH);
    }
    rescue_disarm();
}

/* The background is not known, so each colour must be legible on white and on black. The basic yellow and
 * cyan are not. */
static void choose_attributes(Terminal *terminal)
{
    static const struct {
        short of_256, of_8;
        attr_t with_colour, without;
    } styles[STYLE_COUNT] = {
        [STYLE_PLAIN] = {-1, -1, A_NORMAL, A_NORMAL},
        [STYLE_STRONG] = {-1, -1, A_BOLD, A_BOLD},
        [STYLE_DIM] = {-1, -1, A_DIM, A_DIM},
        [STYLE_GOOD] = {28, COLOR_GREEN, A_NORMAL, A_NORMAL},
        [STYLE_WARNING] = {136, COLOR_MAGENTA, A_NORMAL, A_BOLD},
        [STYLE_CRITICAL] = {COLOR_RED, COLOR_RED, A_BOLD, A_BOLD},
        [STYLE_ACCENT] = {32, -1, A_NORMAL, A_BOLD},
    };
    const char *no_colour = getenv("NO_COLOR");
    bool coloured =
        !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        /* A terminal with more than 256 reads the number as red, green and blue. */
        short colour = (short)(COLORS == 256 ? styles[style].of_256 : styles[style].of_8);
        bool paired = coloured && colour >= 0 && init_pair((short)style, colour, -1) == OK;
        terminal->attributes[style] = paired ? styles[style].with_colour : styles[style].without;
        terminal->pairs[style] = (short)(paired ? style : 0);
    }
}

/* SSH forwards the name of the user's locale, which this host may not have. Other encodings than UTF-8 get
 * ASCII, since keys are read as UTF-8 and some of them draw lines two cells wide. */
static void choose_locale(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(variables) && text_is_blank(name); i++)
        name = getenv(variables[i]);
    if (!setlocale(LC_CTYPE, "") && name && (text_contains(name, "UTF-8") || text_contains(name, "utf8")))
        setlocale(LC_CTYPE, "C.UTF-8");
    if (!text_equal(nl_langinfo(CODESET), "UTF-8"))
        setlocale(LC_CTYPE, "C");
}

/* The terminal is asked, because an exported LINES or COLUMNS would pin what ncurses believes. False if it
 * does not know, as on a serial line. */
static bool measure(int *rows, int *columns)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *rows = MIN_OF(size.ws_row, MOST_CELLS_A_SIDE);
    *columns = MIN_OF(size.ws_col, MOST_CELLS_A_SIDE);
    return *rows > 0 && *columns > 0;
}

/* A jump host seldom knows the newest terminals, and all of them understand xterm's sequences. */
static bool start_curses(Terminal *terminal, Error *error)
{
    int rows, columns;
    if (measure(&rows, &columns) && MAX_OF(rows, columns) == MOST_CELLS_A_SIDE)
        use_env(false); /* or newterm would take the whole size, and fail */
    const char *wanted = getenv("TERM");
    wanted = wanted && *wanted ? wanted : "unknown";
    const char *const types[] = {wanted, "xterm-256color", "vt100"};
    for (size_t i = 0; i < COUNT_OF(types) && !terminal->screen; i++) {
        terminal->screen = newterm(types[i], stdout, stdin);
        if (terminal->screen && i > 0)
            snprintf(terminal->notice, sizeof terminal->notice,
                     "This host does not know the terminal %.60s: using %s.", wanted, types[i]);
    }
    if (!terminal->screen)
        return FAIL(error, STATUS_FAILED, "no terminfo entry for %s, xterm-256color or vt100", wanted);
    if (!tigetstr("cup")) {
        endwin();
        delscreen(terminal->screen);
        return FAIL(error, STATUS_FAILED, "the terminal %s cannot move its cursor: use `kmedic status`",
                    wanted);
    }
    /* Raw, so that a Ctrl-C or Ctrl-Z inside a paste is only a byte. */
    raw();
    noecho();
    nonl();
    typeahead(-1);
    choose_attributes(terminal);
    return true;
}

/* Standard input may have brought a file, which has been read by now. */
static bool find_keyboard(Error *error)
{
    if (isatty(STDIN_FILENO))
        return true;
    int tty = open("/dev/tty", O_RDWR | O_CLOEXEC);
    bool found = tty >= 0 && dup2(tty, STDIN_FILENO) >= 0;
    if (tty >= 0)
        close(tty);
    return found || FAIL(error, STATUS_FAILED, "there is no terminal to read keys from: use `kmedic status`");
}

Terminal *terminal_open(Error *error)
{
    if (!find_keyboard(error))
        return NULL;
    choose_locale();
    /* A job that was started in the background stops here, where a signal can still end it. */
    if (!rescue_in_foreground())
        tcdrain(STDIN_FILENO);
    Terminal *terminal = xcalloc(1, sizeof *terminal);
    tcgetattr(STDIN_FILENO, &terminal->found_modes);
    if (!parse_int(getenv("ESCDELAY"), 0, SECONDS(2), &terminal->input.escape_delay))
        terminal->input.escape_delay = DEFAULT_ESCAPE_DELAY;
    if (pipe2(terminal->signal_pipe, O_CLOEXEC | O_NONBLOCK) < 0) {
        error_set(error, STATUS_FAILED, "cannot make a pipe: %s", strerror(errno));
        free(terminal);
        return NULL;
    }
    /* First, because ncurses installs handlers of its own where it finds none. */
    the_terminal = terminal;
    catch_signals(terminal);
    if (!start_curses(terminal, error)) {
        release_signals(terminal);
        free(terminal);
        return NULL;
    }
    take_over(terminal);
    return terminal;
}

void terminal_close(Terminal *terminal)
{
    give_back(terminal);
    delscreen(terminal->screen);
    release_signals(terminal);
    free(terminal);
}

const char *terminal_notice(const Terminal *terminal)
{
    return terminal->notice[0] ? terminal->notice : NULL;
}

Canvas terminal_canvas(Terminal *terminal, Arena *arena)
{
    int rows, columns;
    if (measure(&rows, &columns) && is_term_resized(rows, columns)) {
        /* A resize that fails leaves ncurses with lines that it has freed. */
        if (resize_term(rows, columns) == ERR)
            die("out of memory");
        terminal_repaint(terminal);
    }
    return canvas_new(arena, getmaxx(stdscr), getmaxy(stdscr));
}

void terminal_show(Terminal *terminal, const Canvas *canvas)
{
    cchar_t *row = ARENA_ARRAY(canvas->arena, cchar_t, (size_t)canvas->width);
    const Cell *cell = canvas->cells;
    if (!terminal->taken)
        return;
    for (int y = 0; y < canvas->height; y++) {
        int count = 0;
        for (int x = 0; x < canvas->width; x++, cell++) {
            const wchar_t text[] = {(wchar_t)cell->character, L'\0'};
            attr_t attributes = terminal->attributes[cell->style] | (cell->reversed ? A_REVERSE : A_NORMAL);
            if (cell->character != CELL_SPILL)
                setcchar(&row[count++], text, attributes, terminal->pairs[cell->style], NULL);
        }
        mvadd_wchnstr(y, 0, row, count);
    }
    bool typing = canvas->caret_x >= 0;
    leaveok(stdscr, !typing);
    if (typing)
        move(canvas->caret_y, canvas->caret_x);
    curs_set(typing);
    refresh();
}

void terminal_repaint(Terminal *terminal __attribute__((unused)))
{
    clearok(curscr, true);
}

/* Stops the job, and again whenever it is continued in the background, unless that is to end it. */
static void stop_until_wanted(Terminal *terminal)
{
    struct sigaction stop = {.sa_handler = SIG_DFL}, ours;
    sigaction(SIGTSTP, &stop, &ours);
    do {
        terminal->continued = false;
        kill(0, SIGTSTP);
        /* A job whose shell has gone cannot be stopped, and nobody will bring it back. */
        if (!terminal->continued && !rescue_in_foreground())
            terminal->leaving = true;
    } while (!terminal->leaving && !rescue_in_foreground());
    sigaction(SIGTSTP, &ours, NULL);
}

void terminal_suspend(Terminal *terminal)
{
    give_back(terminal);
    stop_until_wanted(terminal);
    if (!terminal->leaving)
        take_over(terminal);
}

static bool handle_signals(Terminal *terminal)
{
    unsigned char number;
    while (!terminal->leaving && read(terminal->signal_pipe[0], &number, 1) == 1) {
        if (number == SIGTSTP || !rescue_in_foreground()) {
            terminal_suspend(terminal);
        } else if (number == SIGCONT) {
            /* After a SIGSTOP, which gives no warning, the shell has had the terminal. */
            reset_prog_mode();
            mark_pastes(PASTE_ON);
            terminal_repaint(terminal);
        }
    }
    return !terminal->leaving;
}

static bool read_keys(Terminal *terminal, Arena *arena, KeyList *keys)
{
    char bytes[4096];
    ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && (errno == EINTR || errno == EAGAIN);
    input_feed(&terminal->input, bytes, (size_t)count, clock_monotonic(), arena, keys);
    return true;
}

bool terminal_wait(Terminal *terminal, int wake_fd, int64_t timeout, Arena *arena, KeyList *keys)
{
    struct pollfd watched[] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = terminal->signal_pipe[0], .events = POLLIN},
        {.fd = wake_fd, .events = POLLIN},
    };
    timeout = MIN_OF(timeout, input_deadline(&terminal->input) - clock_monotonic());
    if (poll(watched, COUNT_OF(watched), (int)MAX_OF(timeout, 0)) < 0)
        return errno == EINTR && handle_signals(terminal);
    /* A dead terminal does not always bring a SIGHUP, and is readable for ever. */
    if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        return false;
    if (watched[1].revents)
        return handle_signals(terminal);
    if (watched[0].revents)
        return read_keys(terminal, arena, keys);
    input_feed(&terminal->input, NULL, 0, clock_monotonic(), arena, keys);
    return true;
}

void terminal_discard_input(Terminal *terminal)
{
    /* Decoded rather than flushed: a flush could take a paste's opening marker and leave its text. */
    Arena arena = {0};
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (poll(&input, 1, 0) > 0 && input.revents == POLLIN && read_keys(terminal, &arena, &(KeyList){0}))
        arena_free(&arena);
    arena_free(&arena);
}
