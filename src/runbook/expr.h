/* The conditions' language. It has three truth values: what depends on an unknown fact is unknown. */
#pragma once

#include "base/error.h"
#include "runbook/logged.h"

#define EXPR_MAX_TERMS 100

typedef enum Operator {
    OP_LITERAL,
    OP_FACT,
    OP_FINDING,
    OP_LOGGED,
    OP_KNOWN,
    OP_COUNT,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_IN,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_MORE,
} Operator;

typedef struct Expr {
    Operator op;
    Type type;
    Value literal; /* or the finding's id, or the causes */
    const Fact *fact;
    const LogQuery *query;
    const struct Expr *left, *right;
    const char *source; /* of a whole expression, as it was written */
} Expr;

/* Parses and checks the types. `subjects` are those of the loops around it. Adds to `faults` each name that
 * is wrong and the first other fault, and then returns NULL. */
const Expr *expr_parse(Arena *arena, const char *text, unsigned subjects, StringList *faults);
Value expr_evaluate(const Expr *expr, const Facts *facts);
