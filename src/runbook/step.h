/* A runbook's steps as they were read, for this layer alone. */
#pragma once

#include "base/tree.h"
#include "runbook/runbook.h"
#include "runbook/template.h"
#include "runbook/view.h"

typedef enum BlockKind {
    BLOCK_TEXT,
    BLOCK_COMMAND,
    BLOCK_ACTION,
    BLOCK_SHOW,
    BLOCK_FINDINGS,
    BLOCK_LOGS,
    BLOCK_GROUP,
} BlockKind;

typedef struct BlockArgument {
    const char *name;
    bool is_switch;
    Template value;
} BlockArgument;

typedef LIST(struct Block) BlockList;

typedef struct Block {
    BlockKind kind;
    const Expr *each; /* the list that it is repeated for, or NULL */
    size_t limit;
    const Expr *condition; /* tested for each repetition; may be NULL */

    Template text; /* the paragraph, the command or the action's label */
    Role role;
    const char *action;
    LIST(BlockArgument) arguments;
    const Expr *table;
    StringList ids; /* of findings, or of log causes */
    BlockList body;
} Block;

/* A jump is the index of a later step, or the number of steps for the end. */
#define NO_JUMP 0

typedef struct StepAnswer {
    const char *text;
    size_t jump;
} StepAnswer;

typedef struct Step {
    const char *id, *title;
    const Expr *when, *done; /* either may be NULL */
    bool recovers; /* while it is current, it asks about the disks and shows the steps of `recover` */
    BlockList body;
    Template question;
    LIST(StepAnswer) answers; /* empty if it asks none */
    size_t jump;
} Step;

typedef enum IdKind {
    ID_FINDING = 1 << 0,
    ID_CAUSE = 1 << 1,
    ID_EITHER = ID_FINDING | ID_CAUSE,
} IdKind;

typedef struct StepReader {
    Arena *arena;
    Mistakes *mistakes;
    const ActionCatalog *actions;
} StepReader;

/* These report their mistakes, and take a NULL node as absent. `subjects` are the loops' around the node. */
const Expr *read_condition(const StepReader *reader, const Node *node, unsigned subjects);
Template read_template(const StepReader *reader, const Node *node, TemplateUse use, unsigned subjects);
StringList read_id_list(const StepReader *reader, const Node *node, IdKind kind);
BlockList read_body(const StepReader *reader, const Node *node, unsigned subjects);

/* Fills a step's body, offers, commands and question, in the arena of `view->body`. */
void step_fill(const Step *step, const Facts *facts, StepView *view);
