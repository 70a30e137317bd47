/* Everything that says where the state comes from and what may be done to it. Filled once at start-up,
 * then read from any thread. */
#pragma once

#include "base/arena.h"

typedef struct Address {
    const char *host; /* an IPv6 literal is kept without its brackets */
    int port;
} Address;

typedef LIST(Address) AddressList;

typedef struct Settings {
    Arena arena; /* holds all that the members point to */
    AddressList brokers;
    AddressList controllers; /* empty: find them through the brokers */
    const char *from;        /* a file to look at instead of a cluster, or NULL */
    const char *state_dir;   /* NULL if none was given and there is no home to derive one from */
    const char *runbook_dir; /* a team's own runbooks, or NULL */
    int64_t timeout;         /* the longest that one whole look waits for silent nodes, in milliseconds */
    bool read_only;
    StringList arguments; /* the options that give another kmedic process these same settings */
} Settings;
