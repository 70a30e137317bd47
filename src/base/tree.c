#include "base/tree.h"

#include "base/mem.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

#define MAX_KEYS 1000

typedef struct TreeReader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t length;
    Mistakes *mistakes;
} TreeReader;

void mistake(Mistakes *mistakes, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Mistake found = {line, mistakes->list.count, arena_vprintf(mistakes->arena, format, arguments)};
    va_end(arguments);
    LIST_ADD(mistakes->arena, mistakes->list, found);
}

static int by_line(const void *left, const void *right)
{
    const Mistake *a = left, *b = right;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->order, b->order);
}

void mistakes_report(Mistakes *mistakes, const char *source, StringList *out)
{
    LIST_SORT(mistakes->list, by_line);
    FOR_EACH (const Mistake, found, mistakes->list)
        LIST_ADD(mistakes->arena, *out,
                 arena_printf(mistakes->arena, "%s:%zu: %s", source, found->line, found->text));
}

/* libyaml's words for the slips of hand-written and pasted files do not name them. */
static const char *usual_slip(const TreeReader *reader, size_t line)
{
    const char *at = reader->text, *end = reader->text + reader->length;
    for (; at < end && line > 1; at++)
        line -= *at == '\n';
    while (at < end && *at == ' ')
        at++;
    if (at < end && *at == '\t')
        return "indent with spaces, not tabs";
    if (end - at >= 3 && memcmp(at, "```", 3) == 0)
        return "remove the Markdown fence";
    while (at < end && *at != '\n' && *at != ':')
        at++;
    if (end - at >= 3 && memcmp(at, ": '", 3) == 0)
        return "a value that starts with a quote needs double quotes around all of it";
    return NULL;
}

static void report_syntax(const TreeReader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) /* bad bytes come with an offset, and no line */
        for (size_t i = 0; i < parser->problem_offset; i++)
            line += reader->text[i] == '\n';
    const char *problem = parser->problem ? parser->problem : "out of memory";
    const char *slip = parser->error == YAML_READER_ERROR ? NULL : usual_slip(reader, line);
    if (slip)
        mistake(reader->mistakes, line, "not YAML: %s", slip);
    else if (parser->context)
        mistake(reader->mistakes, line, "not YAML: %s, %s that starts on line %zu", problem, parser->context,
                parser->context_mark.line + 1);
    else
        mistake(reader->mistakes, line, "not YAML: %s", problem);
}

static bool advance(TreeReader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    report_syntax(reader);
    return false;
}

static Node *read_node(TreeReader *reader, int depth);

/* Reads up to the event that ends the list or map. */
static bool read_children(TreeReader *reader, Node *parent, int depth)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const Node *key = NULL;
        if (parent->kind == NODE_MAP && (!(key = read_node(reader, depth)) || !advance(reader)))
            return false;
        Node *child = read_node(reader, depth);
        if (!child)
            return false;
        child->key = key;
        if (key && parent->children.count == MAX_KEYS) {
            mistake(reader->mistakes, key->line, "more than %d keys in one map", MAX_KEYS);
            return false;
        }
        if (key && key->kind != NODE_SCALAR) {
            mistake(reader->mistakes, key->line,
                    "a key must be a word; text that starts with {{ needs quotes");
        } else if (key && tree_member(parent, key->text)) {
            mistake(reader->mistakes, key->line, "'%s' is given twice", key->text);
        } else {
            LIST_ADD(reader->mistakes->arena, parent->children, child);
        }
    }
    return false;
}

static Node *read_node(TreeReader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    Node *node = ARENA_NEW(reader->mistakes->arena, Node);
    *node = (Node){.kind = NODE_REFUSED, .line = event->start_mark.line + 1, .text = ""};
    if (event->type == YAML_ALIAS_EVENT) {
        mistake(reader->mistakes, node->line, "aliases are not allowed: write the value out");
        return node;
    }
    if (event->type == YAML_SCALAR_EVENT) {
        const char *text = (const char *)event->data.scalar.value;
        if (strlen(text) != event->data.scalar.length) {
            mistake(reader->mistakes, node->line, "text cannot hold a NUL");
            return node;
        }
        node->kind = NODE_SCALAR;
        node->text = arena_strdup(reader->mistakes->arena, text);
        return node;
    }
    if (depth == TREE_MAX_DEPTH) {
        mistake(reader->mistakes, node->line, "lists and maps are nested more than %d deep", TREE_MAX_DEPTH);
        return NULL;
    }
    node->kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
    return read_children(reader, node, depth + 1) ? node : NULL;
}

/* Steps over the event that opens the stream or closes a document, to what follows it. */
static bool advance_twice(TreeReader *reader)
{
    bool stepped = advance(reader);
    return stepped && advance(reader);
}

static const Node *read_document(TreeReader *reader)
{
    if (!advance_twice(reader))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        mistake(reader->mistakes, 1, "the file is empty");
        return NULL;
    }
    const Node *root = advance(reader) ? read_node(reader, 0) : NULL;
    if (root && advance_twice(reader) && reader->event.type != YAML_STREAM_END_EVENT)
        mistake(reader->mistakes, reader->event.start_mark.line + 1, "a second document: a file holds one");
    return root;
}

const Node *tree_parse(const char *text, size_t length, Mistakes *mistakes)
{
    if (length > TREE_MAX_BYTES) {
        mistake(mistakes, 1, "the file is larger than %zu KiB", TREE_MAX_BYTES / 1024);
        return NULL;
    }
    TreeReader reader = {.text = text, .length = length, .mistakes = mistakes};
    if (!yaml_parser_initialize(&reader.parser))
        die("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    const Node *root = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

bool tree_expect(const Node *node, NodeKind kind, Mistakes *mistakes)
{
    static const char *const kinds[] = {"text", "a list", "a map of keys and values"};
    if (!node || node->kind == NODE_REFUSED)
        return false;
    if (node->kind != kind && node->key)
        mistake(mistakes, node->key->line, "'%s' must be %s", node->key->text, kinds[kind]);
    else if (node->kind != kind)
        mistake(mistakes, node->line, "expected %s, not %s", kinds[kind], kinds[node->kind]);
    return node->kind == kind;
}

static bool is_listed(const char *keys, const char *key)
{
    for (const char *at = keys; *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(key) && !strncmp(at, key, length))
            return true;
        at += length;
    }
    return false;
}

void tree_allow(const Node *map, const char *keys, Mistakes *mistakes)
{
    for (size_t i = 0; i < map->children.count; i++) {
        const Node *key = map->children.items[i]->key;
        if (!is_listed(keys, key->text))
            mistake(mistakes, key->line, "unknown key '%s'; the keys here are %s", key->text, keys);
    }
}

const Node *tree_member(const Node *map, const char *key)
{
    for (size_t i = 0; i < map->children.count; i++)
        if (text_equal(map->children.items[i]->key->text, key))
            return map->children.items[i];
    return NULL;
}

const Node *tree_require(const Node *map, const char *key, Mistakes *mistakes)
{
    const Node *member = tree_member(map, key);
    if (!member)
        mistake(mistakes, map->line, "'%s' is missing", key);
    return member;
}

const char *tree_text(const Node *node, Mistakes *mistakes)
{
    if (!tree_expect(node, NODE_SCALAR, mistakes))
        return "";
    if (!text_is_blank(node->text))
        return node->text;
    if (node->key)
        mistake(mistakes, node->key->line, "'%s' is empty", node->key->text);
    else
        mistake(mistakes, node->line, "an empty item");
    return "";
}
