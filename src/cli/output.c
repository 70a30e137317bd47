#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"
#include "config/shown_commands.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    WIDEST_PARAGRAPH = 110,
    READER_PATIENCE = 1000, /* milliseconds */
};

JsonWriter *output_json(Output *output)
{
    JsonWriter *json = &output->json;
    if (json->out.length == 0) {
        json->pretty = true;
        json_begin_object(json, NULL);
        json_put_int(json, "format", OUTPUT_FORMAT);
    }
    return json;
}

void output_doc(Output *output, const Doc *doc)
{
    Doc fitted = output->settings ? commands_add_options(output->settings, doc) : *doc;
    output_render(&fitted, STDOUT_FILENO, &output->text);
}

bool output_flush(Output *output)
{
    const Buf *answer = &output->text;
    if (output->json.out.length > 0) {
        if (output->json.depth > 0)
            json_end_object(&output->json);
        buf_putc(&output->json.out, '\n');
        answer = &output->json.out;
    }
    bool written = file_write_all(STDOUT_FILENO, answer->data, answer->length);
    int cause = errno;
    buf_free(&output->text);
    buf_free(&output->json.out);
    errno = cause;
    return written;
}

static size_t terminal_width(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return USUAL_WIDTH;
    return MIN_OF((size_t)size.ws_col, (size_t)WIDEST_PARAGRAPH);
}

static bool wants_colour(void)
{
    const char *terminal = getenv("TERM");
    const char *refusal = getenv("NO_COLOR");
    return terminal && *terminal && !text_equal(terminal, "dumb") && !(refusal && *refusal);
}

static const char *colour_of(Role role)
{
    switch (role) {
    case ROLE_HEADING:
        return "\033[1m";
    case ROLE_DIM:
        return "\033[2m";
    case ROLE_GOOD:
        return "\033[32m";
    case ROLE_WARNING:
        return "\033[33m";
    case ROLE_CRITICAL:
        return "\033[1;31m";
    default:
        return NULL;
    }
}

void output_render(const Doc *doc, int fd, Buf *out)
{
    if (!isatty(fd)) {
        doc_render(doc, 0, out);
        return;
    }
    size_t width = terminal_width(fd);
    bool coloured = wants_colour();
    FOR_EACH (DocLine, line, doc->lines) {
        const char *colour = coloured ? colour_of(line->role) : NULL;
        if (colour)
            buf_puts(out, colour);
        doc_render(&(Doc){.lines = {line, 1, 1}}, width, out);
        if (colour)
            buf_puts(out, "\033[0m");
    }
}

void output_say(Role role, const char *format, ...)
{
    struct pollfd reader = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&reader, 1, READER_PATIENCE) == 0)
        return;

    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&arena, format, arguments);
    va_end(arguments);

    const char *colour = isatty(STDERR_FILENO) && wants_colour() ? colour_of(role) : NULL;
    Buf line = {0};
    buf_puts(&line, colour ? colour : "");
    text_escape(&line, text);
    buf_puts(&line, colour ? "\033[0m\n" : "\n");
    file_write_all(STDERR_FILENO, line.data, line.length);
    buf_free(&line);
    arena_free(&arena);
}

void output_say_advice(const Settings *settings, const char *message)
{
    Arena arena = {0};
    Doc doc = {.arena = &arena};
    commands_advice(settings, message, &doc);
    FOR_EACH (const DocLine, line, doc.lines)
        output_say(line->role, "%*s%s", line->indent, "", line->text);
    arena_free(&arena);
}
