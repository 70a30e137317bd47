/* ListTransactions: the transactional ids that one broker coordinates. */
#pragma once

#include "kafka/types.h"

/* The ids of these producers; with no producer, all of them.
 * Those that the user may not describe are left out, with no sign. */
Call *list_transactions_start(Client *client, Route route, const int64_t *producers, size_t count);
bool list_transactions_finish(Call *call, Arena *arena, StringList *ids, Fault *fault);
bool list_transactions_decode(Payload payload, Arena *arena, StringList *ids, Fault *fault);
