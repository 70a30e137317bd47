/* A few labelled fields, one under the other. It swallows every key that it is given. */
#pragma once

#include "base/error.h"
#include "base/typing.h"
#include "ui/field.h"

typedef enum FormRowKind {
    FORM_TEXT,
    FORM_SWITCH, /* its text is "yes" or empty */
    FORM_PHRASE, /* confirms something, so it takes no paste, and Enter must come on its own */
} FormRowKind;

typedef struct FormRow {
    FormRowKind kind;
    const char *label;
    const char *help; /* shown while it is being typed in; may be NULL */
    TextField field;
} FormRow;

/* Start one with `Form form = {.arena = ...}`. */
typedef struct Form {
    Arena *arena;
    LIST(FormRow) rows;
    size_t current;
    Typing typing; /* of the phrase */
    Error problem; /* shown in place of the help until the next key, unless its status is STATUS_DONE */
} Form;

/* The label and the help must outlive the form. */
void form_add(Form *form, FormRowKind kind, const char *label, const char *help, const char *text);
const char *form_text(const Form *form, size_t row);
/* True if the key submits the form. With a phrase to type, Enter first leads down to it. */
bool form_key(Form *form, InputKey key);

int form_height(const Form *form, Arena *arena, int width);
void form_draw(const Form *form, Canvas *canvas, Rect area);
