/* What the quorum's members say of themselves, which they do with or without a majority. Private. */
#pragma once

#include "sources/cluster/scan.h"

/* Told of each controller that a broker's configs name. `run` may be NULL. */
typedef struct OnController {
    void (*run)(Scan *scan, Address address, void *context);
    void *context;
} OnController;

/* Finds the voters' addresses in every way there is, and asks each for its own epoch and leader. */
void voters_ask(Scan *scan, OnController on_controller);
/* For a controller that the user has not named. */
Route voter_route(Scan *scan, Address address, Lane lane);
/* Adds a voter to the snapshot if it is new, and asks it if this is the first address heard for it. */
void voters_meet(Scan *scan, const NodeAddress *node);
/* Adds it if it is new. The pointer lasts until the next addition. */
QuorumNode *voters_get(Snapshot *snapshot, int32_t id);

/* Reads "1@host:9093,2@[::1]:9093", or the same without ids, which are then NO_NODE. What is not in
 * that form is left out. */
NodeAddressList voters_parse(Arena *arena, const char *text);
