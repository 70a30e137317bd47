/* A YAML document as a tree that remembers its lines, and the mistakes found in it. */
#pragma once

#include "base/arena.h"

#define TREE_MAX_BYTES ((size_t)256 * 1024)
#define TREE_MAX_DEPTH 20

typedef enum NodeKind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
    NODE_REFUSED, /* already reported */
} NodeKind;

typedef struct Node {
    NodeKind kind;
    size_t line;
    const char *text;       /* of a scalar; "" for the others */
    const struct Node *key; /* of a map's member */
    LIST(const struct Node *) children;
} Node;

typedef struct Mistake {
    size_t line, order;
    const char *text;
} Mistake;

typedef struct Mistakes {
    Arena *arena;
    LIST(Mistake) list;
} Mistakes;

void mistake(Mistakes *mistakes, size_t line, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds each as "SOURCE:LINE: text", by line. */
void mistakes_report(Mistakes *mistakes, const char *source, StringList *out);

/* The tree lives in the mistakes' arena. NULL, with a mistake, if the text is not YAML or breaks a limit. */
const Node *tree_parse(const char *text, size_t length, Mistakes *mistakes);

/* Whether a node is of that kind; if it is of another, that is reported. A NULL node is silently not. */
bool tree_expect(const Node *node, NodeKind kind, Mistakes *mistakes);
/* Reports each member whose key is not among `keys`, which are separated by ", ". */
void tree_allow(const Node *map, const char *keys, Mistakes *mistakes);
/* NULL if the map has no such member; tree_require reports that. */
const Node *tree_member(const Node *map, const char *key);
const Node *tree_require(const Node *map, const char *key, Mistakes *mistakes);
/* A scalar's text. Anything else, or a blank, is reported and reads "", as NULL does. */
const char *tree_text(const Node *node, Mistakes *mistakes);
