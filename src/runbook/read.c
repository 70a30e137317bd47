/* Reads a runbook's head, its steps and their branches. */
#include "runbook/step.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <string.h>

#define MAX_STEPS 100
#define MAX_ANSWERS 9 /* each gets a digit key */
#define END "end"

static const char *read_id(const StepReader *reader, const Node *map)
{
    const Node *node = tree_require(map, "id", reader->mistakes);
    const char *id = tree_text(node, reader->mistakes);
    if (id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789-")] || *id == '-')
        mistake(reader->mistakes, node->line, "'%s' is not an id: use words of a-z and 0-9, joined by -", id);
    return id;
}

/* Titles and answers are shown as they are written, on one line. */
static const char *read_label(const StepReader *reader, const Node *node)
{
    const char *text = tree_text(node, reader->mistakes);
    size_t length = strcspn(text, "\n");
    if (!text_is_blank(text + length) || strstr(text, "{{"))
        mistake(reader->mistakes, node->line, "'%s' must be one line, without {{ }}", node->key->text);
    return arena_strndup(reader->arena, text, length);
}

/* The index of the first step of that id; the number of steps if there is none. */
static size_t find_step(const Node *steps, const char *id)
{
    for (size_t i = 0; i < steps->children.count; i++) {
        const Node *step = steps->children.items[i];
        const Node *own = step->kind == NODE_MAP ? tree_member(step, "id") : NULL;
        if (own && text_equal(own->text, id))
            return i;
    }
    return steps->children.count;
}

static size_t read_jump(const StepReader *reader, const Node *map, const Node *steps, size_t from)
{
    const Node *node = tree_member(map, "goto");
    const char *id = tree_text(node, reader->mistakes);
    if (!*id)
        return NO_JUMP;
    size_t target = find_step(steps, id);
    if (target == steps->children.count && !text_equal(id, END))
        mistake(reader->mistakes, node->line, "no step has the id '%s'", id);
    else if (target <= from)
        mistake(reader->mistakes, node->line, "'goto' only leads forward, and '%s' is not a later step", id);
    return target;
}

static void read_question(const StepReader *reader, const Node *steps, size_t index, Step *step)
{
    const Node *map = steps->children.items[index];
    if (!tree_member(map, "question") && !tree_member(map, "answers"))
        return;
    step->question = read_template(reader, tree_require(map, "question", reader->mistakes), USE_PROSE, 0);
    const Node *answers = tree_require(map, "answers", reader->mistakes);
    if (!tree_expect(answers, NODE_LIST, reader->mistakes))
        return;
    if (answers->children.count < 2 || answers->children.count > MAX_ANSWERS)
        mistake(reader->mistakes, answers->key->line, "a question has 2 to %d answers", MAX_ANSWERS);

    for (size_t i = 0; i < MIN_OF(answers->children.count, MAX_ANSWERS); i++) {
        const Node *node = answers->children.items[i];
        if (!tree_expect(node, NODE_MAP, reader->mistakes))
            continue;
        tree_allow(node, "answer, goto", reader->mistakes);
        StepAnswer answer = {.text = read_label(reader, tree_require(node, "answer", reader->mistakes))};
        answer.jump = read_jump(reader, node, steps, index);
        FOR_EACH (const StepAnswer, earlier, step->answers)
            if (*answer.text && text_equal(earlier->text, answer.text))
                mistake(reader->mistakes, node->line, "the answer '%s' is given twice", answer.text);
        LIST_ADD(reader->arena, step->answers, answer);
    }
}

static bool read_recovery(const StepReader *reader, const Node *map)
{
    const Node *node = tree_member(map, "recovery");
    if (!node || text_equal(node->text, "false"))
        return false;
    if (!text_equal(node->text, "true"))
        mistake(reader->mistakes, node->line, "'recovery' takes true or false");
    else if (tree_member(map, "question"))
        mistake(reader->mistakes, node->line, "a step with 'recovery' asks its own question, and no other");
    return true;
}

static Step read_step(const StepReader *reader, const Node *steps, size_t index)
{
    const Node *map = steps->children.items[index];
    Step step = {0};
    if (!tree_expect(map, NODE_MAP, reader->mistakes))
        return step;
    tree_allow(map, "id, title, when, done, recovery, body, question, answers, goto", reader->mistakes);
    step.id = read_id(reader, map);
    size_t first = find_step(steps, step.id);
    if (*step.id && first < index)
        mistake(reader->mistakes, tree_member(map, "id")->line,
                "the step on line %zu already has the id '%s'", steps->children.items[first]->line, step.id);
    if (text_equal(step.id, END))
        mistake(reader->mistakes, tree_member(map, "id")->line, "the id '" END "' is kept for 'goto'");
    step.title = read_label(reader, tree_require(map, "title", reader->mistakes));
    step.when = read_condition(reader, tree_member(map, "when"), 0);
    step.done = read_condition(reader, tree_member(map, "done"), 0);
    step.body = read_body(reader, tree_member(map, "body"), 0);
    step.jump = read_jump(reader, map, steps, index);
    read_question(reader, steps, index, &step);
    step.recovers = read_recovery(reader, map);
    return step;
}

/* False for another format, whose keys would only be reported as so many mistakes. */
static bool read_format(const StepReader *reader, const Node *root)
{
    const Node *node = tree_member(root, "format");
    int64_t format;
    if (!node) {
        mistake(reader->mistakes, root->line, "'format: %d' is missing", RUNBOOK_FORMAT);
    } else if (!parse_int(node->text, 1, INT32_MAX, &format)) {
        mistake(reader->mistakes, node->line, "'format' must be %d", RUNBOOK_FORMAT);
    } else if (format > RUNBOOK_FORMAT) {
        mistake(reader->mistakes, node->line, "format %s needs a newer kmedic; this one reads format %d",
                node->text, RUNBOOK_FORMAT);
        return false;
    }
    return true;
}

static void read_runbook(const StepReader *reader, const Node *root, Runbook *runbook)
{
    if (!tree_expect(root, NODE_MAP, reader->mistakes) || !read_format(reader, root))
        return;
    tree_allow(root, "format, id, title, summary, suggested-by, steps", reader->mistakes);
    runbook->id = read_id(reader, root);
    runbook->id_line = *runbook->id ? tree_member(root, "id")->line : root->line;
    runbook->title = read_label(reader, tree_require(root, "title", reader->mistakes));
    runbook->summary = read_label(reader, tree_member(root, "summary"));
    runbook->suggested_by = read_id_list(reader, tree_member(root, "suggested-by"), ID_EITHER);

    const Node *steps = tree_require(root, "steps", reader->mistakes);
    if (!tree_expect(steps, NODE_LIST, reader->mistakes))
        return;
    if (steps->children.count == 0 || steps->children.count > MAX_STEPS) {
        mistake(reader->mistakes, steps->key->line, "a runbook has 1 to %d steps", MAX_STEPS);
        return;
    }
    for (size_t i = 0; i < steps->children.count; i++)
        LIST_ADD(reader->arena, runbook->steps, read_step(reader, steps, i));
}

const Runbook *runbook_parse(Arena *arena, const char *source, const char *text, size_t length,
                             const ActionCatalog *actions, StringList *mistakes)
{
    Mistakes found = {.arena = arena};
    Runbook *runbook = ARENA_NEW(arena, Runbook);
    runbook->source = arena_strdup(arena, source);
    read_runbook(&(StepReader){arena, &found, actions}, tree_parse(text, length, &found), runbook);
    mistakes_report(&found, source, mistakes);
    return found.list.count == 0 ? runbook : NULL;
}

const Runbook *runbook_read(Arena *arena, const char *path, const ActionCatalog *actions,
                            StringList *mistakes)
{
    Buf text = {0};
    Error error;
    const Runbook *runbook = NULL;
    if (file_read(path, TREE_MAX_BYTES, &text, &error))
        runbook = runbook_parse(arena, path, buf_text(&text), text.length, actions, mistakes);
    else
        LIST_ADD(arena, *mistakes, arena_strdup(arena, error.message));
    buf_free(&text);
    return runbook;
}
