/* Reads the blocks that make up a step's body. */
#include "runbook/step.h"

#include "base/parse.h"
#include "base/text.h"

#define DEFAULT_LIMIT 5
#define MAX_LIMIT 50
#define REPEATING_KEYS ", if, for, limit"

static void report(const StepReader *reader, const Node *node, const StringList *faults)
{
    for (size_t i = 0; i < faults->count; i++)
        mistake(reader->mistakes, node->line, "%s", faults->items[i]);
}

static const Expr *read_expr(const StepReader *reader, const Node *node, unsigned subjects)
{
    const char *text = tree_text(node, reader->mistakes);
    StringList faults = {0};
    const Expr *expr = *text ? expr_parse(reader->arena, text, subjects, &faults) : NULL;
    report(reader, node, &faults);
    return expr;
}

static const Expr *wrong_type(const StepReader *reader, const Node *node, const Expr *expr,
                              const char *wanted)
{
    mistake(reader->mistakes, node->line, "'%s' takes %s, but '%s' is of type %s", node->key->text, wanted,
            expr->source, type_name(expr->type));
    return NULL;
}

const Expr *read_condition(const StepReader *reader, const Node *node, unsigned subjects)
{
    const Expr *expr = read_expr(reader, node, subjects);
    return expr && expr->type != TYPE_FLAG ? wrong_type(reader, node, expr, "a condition") : expr;
}

Template read_template(const StepReader *reader, const Node *node, TemplateUse use, unsigned subjects)
{
    StringList faults = {0};
    Template template =
        template_parse(reader->arena, tree_text(node, reader->mistakes), use, subjects, &faults);
    report(reader, node, &faults);
    return template;
}

StringList read_id_list(const StepReader *reader, const Node *node, IdKind kind)
{
    static const char *const nouns[] = {
        [ID_FINDING] = "finding", [ID_CAUSE] = "log cause", [ID_EITHER] = "finding or log cause"};
    StringList ids = {0};
    if (!tree_expect(node, NODE_LIST, reader->mistakes))
        return ids;
    for (size_t i = 0; i < node->children.count; i++) {
        const Node *item = node->children.items[i];
        const char *id = tree_text(item, reader->mistakes);
        if (*id && !(kind & ID_FINDING && finding_kind(id)) && !(kind & ID_CAUSE && cause_find(id)))
            mistake(reader->mistakes, item->line, "unknown %s '%s'", nouns[kind], id);
        LIST_ADD(reader->arena, ids, id);
    }
    return ids;
}

static void read_text(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    static const char *const styles[] = {
        [ROLE_TEXT] = "plain", [ROLE_HEADING] = "heading", [ROLE_DIM] = "dim",
        [ROLE_GOOD] = "good",  [ROLE_WARNING] = "warning", [ROLE_CRITICAL] = "critical",
    };
    block->text = read_template(reader, tree_member(map, "text"), USE_PROSE, subjects);
    const Node *node = tree_member(map, "style");
    const char *style = tree_text(node, reader->mistakes);
    for (Role role = ROLE_TEXT; role < COUNT_OF(styles); role++)
        if (text_equal(style, styles[role]))
            block->role = role;
    if (*style && !text_equal(style, styles[block->role]))
        mistake(reader->mistakes, node->line,
                "unknown style '%s'; there are plain, heading, dim, good, warning and critical", style);
}

static void read_command(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    block->text = read_template(reader, tree_member(map, "command"), USE_COMMAND, subjects);
}

static void check_arguments(const StepReader *reader, const Node *node, const Block *block)
{
    ActionArgumentList examples = {0};
    FOR_EACH (const BlockArgument, argument, block->arguments)
        LIST_ADD(reader->arena, examples,
                 (ActionArgument){argument->name, argument->is_switch
                                                      ? NULL
                                                      : template_example(&argument->value, reader->arena)});
    Error error;
    if (!reader->actions->check(block->action, &examples, &error))
        mistake(reader->mistakes, node->line, "%s", error.message);
}

static void read_action(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    const Node *name = tree_member(map, "action"), *with = tree_member(map, "with");
    block->text = read_template(reader, tree_require(map, "label", reader->mistakes), USE_PROSE, subjects);
    block->action = tree_text(name, reader->mistakes);

    size_t mistakes_before = reader->mistakes->list.count;
    size_t count = tree_expect(with, NODE_MAP, reader->mistakes) ? with->children.count : 0;
    for (size_t i = 0; i < count; i++) {
        const Node *value = with->children.items[i];
        LIST_ADD(reader->arena, block->arguments,
                 (BlockArgument){value->key->text, text_equal(value->text, "true"),
                                 read_template(reader, value, USE_ARGUMENT, subjects)});
    }
    if (*block->action && !strings_contain(&reader->actions->names, block->action))
        mistake(reader->mistakes, name->line, "unknown action '%s'", block->action);
    else if (*block->action && reader->mistakes->list.count == mistakes_before)
        check_arguments(reader, with ? with : name, block);
}

static void read_show(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    const Node *node = tree_member(map, "show");
    block->table = read_expr(reader, node, subjects);
    if (block->table && block->table->type != TYPE_TABLE)
        wrong_type(reader, node, block->table, "a table");
}

static void read_listing(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    (void)subjects;
    block->ids = read_id_list(reader, tree_member(map, "findings"), ID_FINDING);
}

static void read_logs(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    (void)subjects;
    block->ids = read_id_list(reader, tree_member(map, "logs"), ID_CAUSE);
}

static void read_group(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    block->body = read_body(reader, tree_member(map, "body"), subjects);
}

/* Returns the subjects that the block's own contents may speak of. */
static unsigned read_loop(const StepReader *reader, const Node *map, unsigned subjects, Block *block)
{
    const Node *each = tree_member(map, "for"), *limit = tree_member(map, "limit");
    int64_t most = DEFAULT_LIMIT;
    if (limit && !each)
        mistake(reader->mistakes, limit->line, "'limit' goes with 'for'");
    else if (limit && !parse_int(limit->text, 1, MAX_LIMIT, &most))
        mistake(reader->mistakes, limit->line, "'limit' must be a number from 1 to %d", MAX_LIMIT);
    block->limit = (size_t)most;
    if (!each)
        return subjects;

    block->each = read_expr(reader, each, subjects);
    if (block->each && !type_is_list(block->each->type))
        block->each = wrong_type(reader, each, block->each, "a list");
    if (!block->each)
        return ~0U; /* one mistake should not be reported as many */
    FactSubject subject = subject_of_list(block->each->type);
    if (subjects & subject)
        mistake(reader->mistakes, each->line, "a 'for' over %s cannot stand inside another",
                type_name(block->each->type));
    return subjects | subject;
}

static const struct {
    const char *key, *keys;
    void (*read)(const StepReader *reader, const Node *map, unsigned subjects, Block *block);
} kinds[] = {
    [BLOCK_TEXT] = {"text", "text, style" REPEATING_KEYS, read_text},
    [BLOCK_COMMAND] = {"command", "command" REPEATING_KEYS, read_command},
    [BLOCK_ACTION] = {"action", "action, label, with" REPEATING_KEYS, read_action},
    [BLOCK_SHOW] = {"show", "show" REPEATING_KEYS, read_show},
    [BLOCK_FINDINGS] = {"findings", "findings" REPEATING_KEYS, read_listing},
    [BLOCK_LOGS] = {"logs", "logs" REPEATING_KEYS, read_logs},
    [BLOCK_GROUP] = {"body", "body" REPEATING_KEYS, read_group},
};

static Block read_block(const StepReader *reader, const Node *node, unsigned subjects)
{
    Block block = {.kind = BLOCK_TEXT, .role = ROLE_TEXT};
    if (node->kind != NODE_MAP) {
        block.text = read_template(reader, node, USE_PROSE, subjects);
        return block;
    }
    while (block.kind < COUNT_OF(kinds) && !tree_member(node, kinds[block.kind].key))
        block.kind++;
    if (block.kind == COUNT_OF(kinds)) {
        mistake(reader->mistakes, node->line,
                "a block needs one of text, command, action, show, findings, logs and body; "
                "a paragraph with ': ' in it needs quotes");
        return block;
    }
    tree_allow(node, kinds[block.kind].keys, reader->mistakes);
    subjects = read_loop(reader, node, subjects, &block);
    block.condition = read_condition(reader, tree_member(node, "if"), subjects);
    kinds[block.kind].read(reader, node, subjects, &block);
    return block;
}

BlockList read_body(const StepReader *reader, const Node *node, unsigned subjects)
{
    BlockList blocks = {0};
    size_t count = tree_expect(node, NODE_LIST, reader->mistakes) ? node->children.count : 0;
    for (size_t i = 0; i < count; i++)
        LIST_ADD(reader->arena, blocks, read_block(reader, node->children.items[i], subjects));
    return blocks;
}
