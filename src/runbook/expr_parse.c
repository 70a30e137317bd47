/*  or      = and {"or" and}
 *  and     = not {"and" not}
 *  not     = "not" not | term [("==" | "!=" | "<=" | ">=" | "<" | ">" | "in") term]
 *  term    = number | string | "true" | "false" | fact | function "(" or ")" | "(" or ")"
 *          | query "(" string {"," string} ")"   */
#include "runbook/expr.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define SPACES " \t\r\n"

typedef struct Parser {
    Arena *arena;
    const char *at;
    unsigned subjects;
    StringList *faults;
    int terms;
    bool stopped; /* by a fault that leaves the rest unreadable */
} Parser;

/* Stands for a part that was reported, so that nothing more is said of what is built on it. */
static const Expr broken;

static const Expr *parse_or(Parser *parser);

PRINTF_LIKE(2, 3) static const Expr *fault(Parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!parser->stopped)
        LIST_ADD(parser->arena, *parser->faults, arena_vprintf(parser->arena, format, arguments));
    va_end(arguments);
    return &broken;
}

static const Expr *stop(Parser *parser, const char *wanted)
{
    if (*parser->at)
        fault(parser, "expected %s at '%.20s'", wanted, parser->at);
    else
        fault(parser, "expected %s at the end", wanted);
    parser->stopped = true;
    return &broken;
}

static bool take(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, SPACES);
    if (parser->stopped || !text_starts_with(parser->at, token))
        return false;
    size_t word = strspn(token, NAME_CHARACTERS);
    if (word > 0 && strspn(parser->at, NAME_CHARACTERS) != word)
        return false;
    parser->at += strlen(token);
    return true;
}

static const Expr *make(Parser *parser, Expr expr)
{
    return arena_copy(parser->arena, &expr, 1, sizeof expr);
}

static const Expr *literal(Parser *parser, Type type, Value value)
{
    return make(parser, (Expr){.op = OP_LITERAL, .type = type, .literal = value});
}

static const Expr *parse_string(Parser *parser)
{
    const char *start = parser->at + 1, *end = strchr(start, *parser->at);
    if (!end) {
        parser->at += strlen(parser->at);
        return stop(parser, "a closing quote");
    }
    parser->at = end + 1;
    return literal(parser, TYPE_TEXT, value_text(arena_strndup(parser->arena, start, (size_t)(end - start))));
}

static const Expr *parse_bracketed(Parser *parser)
{
    const Expr *inner = parse_or(parser);
    return take(parser, ")") ? inner : stop(parser, "')'");
}

static const Expr *parse_query(Parser *parser, const LogQuery *query)
{
    StringList causes = {0};
    bool wrong = false;
    do {
        parser->at += strspn(parser->at, SPACES);
        if (*parser->at != '\'' && *parser->at != '"')
            return stop(parser, "a log cause in quotes");
        const Expr *cause = parse_string(parser);
        if (cause != &broken && !cause_find(cause->literal.text))
            cause = fault(parser, "unknown log cause '%s'", cause->literal.text);
        wrong |= cause == &broken;
        LIST_ADD(parser->arena, causes, cause->literal.text);
    } while (take(parser, ","));
    if (!take(parser, ")"))
        return stop(parser, "',' or ')'");
    return wrong ? &broken
                 : make(parser, (Expr){.op = OP_LOGGED,
                                       .type = query->type,
                                       .query = query,
                                       .literal = value_texts(causes)});
}

static const Expr *parse_call(Parser *parser, const char *name)
{
    const LogQuery *query = log_query_find(name);
    if (query)
        return parse_query(parser, query);
    const Expr *argument = parse_bracketed(parser);
    if (argument == &broken)
        return argument;
    if (text_equal(name, "known"))
        return make(parser, (Expr){.op = OP_KNOWN, .type = TYPE_FLAG, .left = argument});
    if (text_equal(name, "count")) {
        if (!type_is_list(argument->type))
            return fault(parser, "count() takes a list, not type %s", type_name(argument->type));
        return make(parser, (Expr){.op = OP_COUNT, .type = TYPE_NUMBER, .left = argument});
    }
    if (!text_equal(name, "finding"))
        return fault(parser,
                     "unknown function '%s'; there are count, finding, known, logged, still_logged, "
                     "logged_brokers, logged_followers, logged_leaders and logged_partitions",
                     name);
    if (argument->op != OP_LITERAL || argument->type != TYPE_TEXT)
        return fault(parser, "finding() takes a finding's id in quotes");
    if (!finding_kind(argument->literal.text))
        return fault(parser, "unknown finding '%s'%s", argument->literal.text,
                     cause_find(argument->literal.text) ? "; for a log cause, use logged()" : "");
    return make(parser, (Expr){.op = OP_FINDING, .type = TYPE_FLAG, .literal = argument->literal});
}

static const Expr *parse_fact(Parser *parser, const char *name)
{
    const Fact *fact = fact_find(name);
    if (!fact)
        return fault(parser, "unknown fact '%s'", name);
    if (fact->subject & ~parser->subjects) {
        Type list = TYPE_BROKERS;
        while (subject_of_list(list) != fact->subject)
            list++;
        return fault(parser, "'%s' needs a 'for' over %s around it", name, type_name(list));
    }
    return make(parser, (Expr){.op = OP_FACT, .type = fact->type, .fact = fact});
}

static const Expr *parse_term(Parser *parser)
{
    if (take(parser, "("))
        return parse_bracketed(parser);
    if (*parser->at == '\'' || *parser->at == '"')
        return parse_string(parser);
    size_t length = strspn(parser->at, NAME_CHARACTERS);
    if (length == 0)
        return stop(parser, "a fact or a value");
    const char *word = arena_strndup(parser->arena, parser->at, length);
    parser->at += length;

    int64_t number;
    if (parse_int(word, 0, INT64_MAX, &number))
        return literal(parser, TYPE_NUMBER, value_number(number));
    if (*word >= '0' && *word <= '9')
        return fault(parser, "'%s' is not a whole number", word);
    if (text_equal(word, "true") || text_equal(word, "false"))
        return literal(parser, TYPE_FLAG, value_flag(*word == 't'));
    return take(parser, "(") ? parse_call(parser, word) : parse_fact(parser, word);
}

static bool can_compare(Operator op, Type left, Type right)
{
    if (op == OP_IN)
        return type_holds_ids(right) ? type_is_numeric(left) : left == TYPE_TEXT && type_holds_texts(right);
    if (type_is_numeric(left) && type_is_numeric(right))
        return true;
    return (op == OP_EQUAL || op == OP_UNEQUAL) && left == right && (left == TYPE_TEXT || left == TYPE_FLAG);
}

static const Expr *parse_comparison(Parser *parser)
{
    static const char *const signs[] = {
        [OP_IN] = "in",       [OP_EQUAL] = "==", [OP_UNEQUAL] = "!=", [OP_AT_MOST] = "<=",
        [OP_AT_LEAST] = ">=", [OP_LESS] = "<",   [OP_MORE] = ">",
    };
    const Expr *left = parse_term(parser);
    for (Operator op = OP_IN; op <= OP_MORE; op++) {
        if (!take(parser, signs[op]))
            continue;
        const Expr *right = parse_term(parser);
        if (left == &broken || right == &broken)
            return &broken;
        if (!can_compare(op, left->type, right->type))
            return fault(parser, "'%s' cannot compare type %s with type %s", signs[op], type_name(left->type),
                         type_name(right->type));
        return make(parser, (Expr){.op = op, .type = TYPE_FLAG, .left = left, .right = right});
    }
    return left;
}

static const Expr *logic(Parser *parser, Operator op, const char *word, const Expr *left, const Expr *right)
{
    if (left == &broken || right == &broken)
        return &broken;
    Type type = left->type != TYPE_FLAG ? left->type : right->type;
    if (type != TYPE_FLAG)
        return fault(parser, "'%s' takes conditions, not type %s", word, type_name(type));
    return make(parser, (Expr){.op = op, .type = TYPE_FLAG, .left = left, .right = right});
}

/* Every way to nest passes through here, so counting also bounds the recursion. */
static const Expr *parse_not(Parser *parser)
{
    if (++parser->terms > EXPR_MAX_TERMS) {
        fault(parser, "an expression has at most %d terms", EXPR_MAX_TERMS);
        parser->stopped = true;
        return &broken;
    }
    if (!take(parser, "not"))
        return parse_comparison(parser);
    const Expr *operand = parse_not(parser);
    return logic(parser, OP_NOT, "not", operand, operand);
}

static const Expr *parse_and(Parser *parser)
{
    const Expr *left = parse_not(parser);
    while (take(parser, "and"))
        left = logic(parser, OP_AND, "and", left, parse_not(parser));
    return left;
}

static const Expr *parse_or(Parser *parser)
{
    const Expr *left = parse_and(parser);
    while (take(parser, "or"))
        left = logic(parser, OP_OR, "or", left, parse_and(parser));
    return left;
}

const Expr *expr_parse(Arena *arena, const char *text, unsigned subjects, StringList *faults)
{
    Parser parser = {.arena = arena, .at = text, .subjects = subjects, .faults = faults};
    const Expr *parsed = parse_or(&parser);
    parser.at += strspn(parser.at, SPACES);
    if (*parser.at)
        parsed = stop(&parser, "'and', 'or' or a comparison such as '=='");
    if (parsed == &broken)
        return NULL;
    Expr whole = *parsed;
    whole.source = text;
    return make(&parser, whole);
}
