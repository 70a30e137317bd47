#include "logs/message.h"

#include "base/text.h"
#include "logs/input.h"
#include "logs/json_line.h"
#include "logs/layout.h"
#include "logs/match.h"
#include "logs/stamp.h"

#include <ctype.h>
#include <string.h>

/* Where a line was wrapped, until the whole message shows how. No line holds one. */
#define BREAK '\t'

enum {
    NARROWEST_TERMINAL = 60
};

/* A terminal breaks every line at one column, even within a word; an editor breaks between words. */
static bool was_cut_by_terminal(const Gatherer *gatherer)
{
    size_t width = gatherer->break_width;
    bool usual = width % 20 == 0 || width == 132;
    return width >= NARROWEST_TERMINAL &&
           (usual || gatherer->breaks > 1 || width == gatherer->previous_break_width);
}

static void unwrap(Gatherer *gatherer)
{
    bool cut = was_cut_by_terminal(gatherer);
    gatherer->previous_break_width = gatherer->break_width;
    char *text = gatherer->text.data;
    size_t kept = 0;
    for (size_t i = 0; i < gatherer->text.length; i++) {
        bool blank = text[i] == ' ' || (text[i] == BREAK && !cut);
        if (blank && kept > 0 && text[kept - 1] != ' ')
            text[kept++] = ' ';
        else if (!blank && text[i] != BREAK)
            text[kept++] = text[i];
    }
    text[kept] = '\0';
    gatherer->text.length = kept;
}

static void hand_over(Gatherer *gatherer)
{
    if (gatherer->text.length == 0)
        return;
    if (gatherer->breaks > 0)
        unwrap(gatherer);
    gatherer->open.text = gatherer->text.data;
    gatherer->open.length = gatherer->text.length;
    gatherer->handler(gatherer->context, &gatherer->open);
    gatherer->open.passed_over = 0;
    buf_clear(&gatherer->text);
    gatherer->breaks = 0;
}

static void append(Gatherer *gatherer, const char *joint, const LogLine *line)
{
    size_t length = MIN_OF(line->length, (size_t)LONGEST_PART);
    if (gatherer->text.length + length > LONGEST_MESSAGE) {
        gatherer->open.line = gatherer->lines;
        hand_over(gatherer);
    } else if (*joint) {
        buf_puts(&gatherer->text, joint);
    }
    buf_append(&gatherer->text, line->text, length);
}

static void begin(Gatherer *gatherer, const LogLine *line)
{
    hand_over(gatherer);
    gatherer->open = (LogMessage){.line = gatherer->lines,
                                  .time = line->time,
                                  .source = line->source,
                                  .form = line->form,
                                  .debug = line->debug};
    gatherer->open.error = line->error || line->kind == LINE_EXCEPTION;
    gatherer->open.passed_over = gatherer->passed_over;
    gatherer->passed_over = 0;
    gatherer->headed = line->kind != LINE_PROSE;
    gatherer->writer = line->writer;
    append(gatherer, "", line);
}

static void add_remainder(Gatherer *gatherer, const LogLine *line, bool indented)
{
    bool same_column = gatherer->breaks == 0 || gatherer->break_width == gatherer->last_width;
    gatherer->break_width = same_column ? gatherer->last_width : 0;
    gatherer->breaks++;
    append(gatherer, (const char[]){BREAK, indented ? ' ' : '\0', '\0'}, line);
}

static bool starts_message(const Gatherer *gatherer, const LogLine *line)
{
    if (line->kind == LINE_HEAD || gatherer->text.length == 0)
        return true;
    if (line->writer && gatherer->writer && line->writer != gatherer->writer)
        return true;
    /* Guides quote messages from their "[ReplicaFetcher ...]" on. */
    bool bracketed = line->text[0] == '[' && isupper((unsigned char)line->text[1]);
    return line->kind == LINE_PROSE && (!gatherer->headed || (bracketed && gatherer->open.time == UNKNOWN));
}

static void take(Gatherer *gatherer, const LogLine *line, const char *whole)
{
    if (line->kind == LINE_BLANK)
        return;
    gatherer->saw_text = true;
    gatherer->saw_log |= line->kind != LINE_PROSE;
    if (line->kind != LINE_FRAME) {
        if (starts_message(gatherer, line))
            begin(gatherer, line);
        else if (line->kind == LINE_EXCEPTION || gatherer->after_frame)
            append(gatherer, "\n", line);
        else
            add_remainder(gatherer, line, line->text == whole + 1 && *whole == ' ');
    }
    gatherer->after_frame = line->kind == LINE_FRAME;
    gatherer->last_width = (size_t)(line->text - whole) + line->length;
}

static void take_record(Gatherer *gatherer, const JsonLine *record, const LogLine *prefixed)
{
    char *text = gatherer->unpacked.data;
    for (char *at = text; at && (at = strpbrk(at, "\t\r")); at++)
        *at = ' ';
    for (bool first = true; text; first = false) {
        const char *part = strsep(&text, "\n");
        LogLine line = layout_read(part, strlen(part));
        line.writer = prefixed->writer;
        line.source = prefixed->source;
        if (!record->wraps && first) {
            line.kind = LINE_HEAD;
            line.debug = record->debug;
            line.error = record->error;
            line.time = record->time;
            line.form = FORM_FIELD | FORM_LEVELLED;
        } else if (line.time == UNKNOWN) {
            line.time = record->time;
            line.form |= FORM_FIELD | FORM_COLLECTED;
        }
        if (line.kind == LINE_PROSE && !first)
            line.kind = LINE_EXCEPTION;
        else if (line.kind == LINE_PROSE && *part != ' ' && record->time != UNKNOWN)
            line.kind = LINE_HEAD;
        take(gatherer, &line, part);
    }
}

static bool take_json(Gatherer *gatherer, const LogLine *line)
{
    JsonLine record;
    buf_clear(&gatherer->unpacked);
    if (!json_line_read(line->text, line->length, &record, &gatherer->unpacked))
        return false;
    gatherer->records_are_whole = !record.wraps;
    take_record(gatherer, &record, line);
    return true;
}

/* Parsing costs ten times the search. Of records with no signature only the last one's time matters. */
static bool is_dull_record(const Gatherer *gatherer, const LogLine *line)
{
    if (!gatherer->records_are_whole || *line->text != '{' || strstr(line->text, "\\u00"))
        return false;
    Match match = match_signatures(line->text, line->length);
    return !match.deepest && !match.resolves && !match.context && !match.unexplained &&
           !strstr(line->text, "ERROR");
}

static void take_dull_record(Gatherer *gatherer)
{
    Buf *dull = &gatherer->dull_record;
    if (dull->length == 0)
        return;
    gatherer->passed_over--;
    take_json(gatherer,
              &(LogLine){.text = dull->data, .length = dull->length, .source = gatherer->dull_source});
    hand_over(gatherer);
    buf_clear(dull);
}

/* What turns out to be no record is still searched, as one message. */
static void end_spread_record(Gatherer *gatherer)
{
    Buf *record = &gatherer->spread_record;
    if (record->length == 0)
        return;
    LogLine line = {.kind = LINE_PROSE, .text = record->data, .length = record->length, .time = UNKNOWN};
    if (!take_json(gatherer, &line))
        begin(gatherer, &line);
    gatherer->open.line = gatherer->spread_from;
    gatherer->spread_depth = 0;
    buf_clear(record);
}

/* jq, and log4j 2 unless it is told to be compact, put each member on a line. False for any other line. */
static bool take_spread(Gatherer *gatherer, const char *text)
{
    Buf *record = &gatherer->spread_record;
    while (*text == ' ' || (*text == ',' && record->length == 0))
        text++;
    if (record->length == 0) {
        if (*text != '{' || !text_is_blank(text + 1))
            return false;
        gatherer->spread_from = gatherer->lines;
    } else if (!strchr("\"{}]", *text)) {
        end_spread_record(gatherer);
        return false;
    }
    buf_puts(record, text);
    gatherer->spread_depth += json_line_depth(text);
    if (gatherer->spread_depth <= 0 || record->length > LONGEST_LINE)
        end_spread_record(gatherer);
    return true;
}

void gatherer_take_line(void *context, char *text, size_t length)
{
    Gatherer *gatherer = context;
    gatherer->lines++;
    if (take_spread(gatherer, text))
        return;
    LogLine line = layout_read(text, length);
    if (line.kind == LINE_BLANK)
        return;
    /* Each source has a clock of its own, which its last record must set. */
    if (line.source != gatherer->dull_source || *line.text != '{')
        take_dull_record(gatherer);
    buf_clear(&gatherer->dull_record);
    if (is_dull_record(gatherer, &line)) {
        gatherer->dull_source = line.source;
        hand_over(gatherer);
        buf_append(&gatherer->dull_record, line.text, line.length);
        gatherer->passed_over++;
    } else if (*line.text != '{' || !take_json(gatherer, &line)) {
        take(gatherer, &line, text);
    }
}

bool gatherer_flush(Gatherer *gatherer)
{
    end_spread_record(gatherer);
    bool any = gatherer->text.length > 0 || gatherer->dull_record.length > 0;
    take_dull_record(gatherer);
    hand_over(gatherer);
    return any;
}

void gatherer_free(Gatherer *gatherer)
{
    buf_free(&gatherer->text);
    buf_free(&gatherer->unpacked);
    buf_free(&gatherer->dull_record);
    buf_free(&gatherer->spread_record);
}
