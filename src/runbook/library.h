/* The runbooks on offer: those compiled in, and a team's own. Immutable once open. */
#pragma once

#include "findings/findings.h"
#include "runbook/runbook.h"

typedef struct Library {
    Arena arena;
    LIST(const Runbook *) runbooks; /* by id */
    StringList mistakes;            /* "FILE:LINE: ..." for the files that were left out; not yet gated */
} Library;

/* Reads the built-in runbooks, then each *.yaml and *.yml in `folder`; one with a built-in's id replaces it.
 * A NULL folder means $XDG_DATA_HOME/kmedic/runbooks, which need not exist. Never fails: a file with
 * mistakes is left out and reported, and replaces nothing. `actions` is not kept. */
Library *library_open(const char *folder, const ActionCatalog *actions);
/* The same, and much quicker, for choosing a runbook to name: a built-in one has its id and nothing else. */
Library *library_open_names(const char *folder, const ActionCatalog *actions);
/* NULL is fine. */
void library_close(Library *library);

/* NULL if there is none of that id. */
const Runbook *library_find(const Library *library, const char *id);
/* The runbook for a finding's or a log cause's id: a team's that asks for it, or else the `usual` one. */
const Runbook *library_for(const Library *library, const char *id, const char *usual);
