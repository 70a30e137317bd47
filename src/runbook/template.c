#include "runbook/template.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *trimmed(Arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_strndup(arena, start, (size_t)(end - start));
}

/* Why a value of this type cannot stand in such a template, or NULL. */
static const char *misuse(const Piece *piece, TemplateUse use)
{
    Type type = piece->expr->type;
    if (type == TYPE_TABLE)
        return "a table goes in 'show', not in text";
    if (type == TYPE_PARTITIONS && use != USE_PROSE)
        return "partitions cannot be spelled out here: repeat with 'for'";
    if (type == TYPE_FOLLOWERS && use != USE_PROSE)
        return "followers cannot be spelled out here: repeat with 'for'";
    if (piece->noun && use != USE_PROSE)
        return "a noun is for text, not for a command or an argument";
    if (piece->noun && (!*piece->noun || (type != TYPE_NUMBER && !type_holds_ids(type))))
        return "'|' stands between a number or brokers and a noun";
    return NULL;
}

static Piece parse_placeholder(Arena *arena, const char *start, const char *end, TemplateUse use,
                               unsigned subjects, StringList *faults)
{
    const char *bar = memchr(start, '|', (size_t)(end - start));
    Piece piece = {.expr = expr_parse(arena, trimmed(arena, start, bar ? bar : end), subjects, faults),
                   .noun = bar ? trimmed(arena, bar + 1, end) : NULL};
    const char *wrong = piece.expr ? misuse(&piece, use) : NULL;
    if (wrong)
        LIST_ADD(arena, *faults, arena_printf(arena, "{{%s}}: %s", piece.expr->source, wrong));
    return piece;
}

/* A value is quoted as a word of its own, which protects nothing inside the author's own quotes. */
static bool has_quoted_placeholder(const Template *template)
{
    char quote = '\0';
    FOR_EACH (const Piece, piece, template->pieces) {
        bool escaped = false;
        char last = '\0';
        for (const char *at = piece->text; *at; last = *at++) {
            if (escaped)
                escaped = false;
            else if (*at == '\\' && quote != '\'')
                escaped = true;
            else if (*at == quote)
                quote = '\0';
            else if (!quote && strchr("'\"`", *at))
                quote = *at;
        }
        if (piece->expr && (quote || escaped || last == '$'))
            return true;
    }
    return false;
}

Template template_parse(Arena *arena, const char *text, TemplateUse use, unsigned subjects,
                        StringList *faults)
{
    Template template = {.use = use, .source = trimmed(arena, text, text + strlen(text))};
    Buf plain = {0};
    for (const char *at = template.source; *at;) {
        if (text_starts_with(at, "{{{{")) {
            buf_puts(&plain, "{{");
            at += 4;
            continue;
        }
        if (!text_starts_with(at, "{{")) {
            buf_putc(&plain, *at == '\n' && use == USE_PROSE ? ' ' : *at);
            at++;
            continue;
        }
        const char *end = strstr(at, "}}");
        if (!end) {
            LIST_ADD(arena, *faults, "a {{ has no }}");
            break;
        }
        Piece piece = parse_placeholder(arena, at + 2, end, use, subjects, faults);
        piece.text = buf_finish(&plain, arena);
        LIST_ADD(arena, template.pieces, piece);
        at = end + 2;
    }
    LIST_ADD(arena, template.pieces, (Piece){.text = buf_finish(&plain, arena)});

    if (use == USE_COMMAND && strchr(template.source, '\n'))
        LIST_ADD(arena, *faults, "a command is one line");
    if (use == USE_COMMAND && has_quoted_placeholder(&template))
        LIST_ADD(arena, *faults,
                 "a value in a command is quoted for you: keep {{ }} out of quotes, and from after \\ or $");
    return template;
}

static const char *in_capitals(Arena *arena, const char *name)
{
    char *copy = arena_strndup(arena, name, strlen(name));
    for (char *at = copy; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return copy;
}

static void write_value(Buf *out, const Piece *piece, TemplateUse use, const Facts *facts,
                        StringList *missing)
{
    Value value = expr_evaluate(piece->expr, facts);
    const char *name = NULL;
    if (!value.known) {
        name = use == USE_COMMAND ? in_capitals(facts->arena, value.missing) : value.missing;
        if (!strings_contain(missing, name))
            LIST_ADD(facts->arena, *missing, name);
    }
    if (use == USE_PROSE)
        value_write(out, piece->expr->type, value, piece->noun, facts->snapshot);
    else if (name)
        buf_puts(out, name);
    else
        value_write_exact(out, piece->expr->type, value, use == USE_COMMAND);
}

const char *template_fill(const Template *template, const Facts *facts, Arena *arena, StringList *missing)
{
    Buf out = {0};
    FOR_EACH (const Piece, piece, template->pieces) {
        buf_puts(&out, piece->text);
        if (piece->expr)
            write_value(&out, piece, template->use, facts, missing);
    }
    return buf_finish(&out, arena);
}

const char *template_example(const Template *template, Arena *arena)
{
    Buf out = {0};
    FOR_EACH (const Piece, piece, template->pieces) {
        buf_puts(&out, piece->text);
        if (piece->expr)
            buf_puts(&out, type_is_numeric(piece->expr->type) || type_holds_ids(piece->expr->type)
                               ? "1"
                               : "example");
    }
    return buf_finish(&out, arena);
}
