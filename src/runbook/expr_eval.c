#include "runbook/expr.h"

#include "base/text.h"

/* One known side can decide: false for "and", true for "or". */
static Value evaluate_logic(const Expr *expr, const Facts *facts)
{
    bool decisive = expr->op == OP_OR;
    Value left = expr_evaluate(expr->left, facts);
    if (left.known && left.flag == decisive)
        return left;
    Value right = expr_evaluate(expr->right, facts);
    return left.known || (right.known && right.flag == decisive) ? right : left;
}

static bool is_member(Value item, Type list_type, Value list)
{
    if (type_holds_texts(list_type))
        return strings_contain(&list.texts, item.text);
    return item.number <= INT32_MAX && ids_contain(list.brokers, (int32_t)item.number);
}

static int order(Type type, Value left, Value right)
{
    if (type == TYPE_TEXT)
        return !text_equal(left.text, right.text);
    return type == TYPE_FLAG ? left.flag != right.flag : COMPARE(left.number, right.number);
}

static Value evaluate_comparison(const Expr *expr, const Facts *facts)
{
    Value left = expr_evaluate(expr->left, facts), right = expr_evaluate(expr->right, facts);
    if (!left.known || !right.known)
        return left.known ? right : left;
    if (expr->op == OP_IN)
        return value_flag(is_member(left, expr->right->type, right));
    int sign = order(expr->left->type, left, right);
    if (sign == 0)
        return value_flag(expr->op == OP_EQUAL || expr->op == OP_AT_MOST || expr->op == OP_AT_LEAST);
    if (sign < 0)
        return value_flag(expr->op == OP_UNEQUAL || expr->op == OP_AT_MOST || expr->op == OP_LESS);
    return value_flag(expr->op == OP_UNEQUAL || expr->op == OP_AT_LEAST || expr->op == OP_MORE);
}

Value expr_evaluate(const Expr *expr, const Facts *facts)
{
    Value value;
    switch (expr->op) {
    case OP_LITERAL:
        return expr->literal;
    case OP_FACT:
        value = expr->fact->read(facts);
        value.missing = expr->fact->name;
        return value;
    case OP_FINDING:
        value = facts_finding(facts, expr->literal.text);
        value.missing = expr->literal.text;
        return value;
    case OP_LOGGED:
        return log_query_ask(expr->query, facts, &expr->literal.texts);
    case OP_KNOWN:
        return value_flag(expr_evaluate(expr->left, facts).known);
    case OP_COUNT:
        value = expr_evaluate(expr->left, facts);
        return value.known ? value_number((int64_t)value_count(expr->left->type, value)) : value;
    case OP_NOT:
        value = expr_evaluate(expr->left, facts);
        return value.known ? value_flag(!value.flag) : value;
    case OP_AND:
    case OP_OR:
        return evaluate_logic(expr, facts);
    default:
        return evaluate_comparison(expr, facts);
    }
}
