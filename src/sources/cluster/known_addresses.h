/* Ties the addresses that reach a cluster to its id, so that its journal is found while it is down. */
#pragma once

#include "config/settings.h"
#include "model/snapshot.h"

/* Saves those that the settings name, and the brokers' own. False if they were not saved. */
bool known_addresses_save(const Settings *settings, const Snapshot *snapshot);
/* The clusters that last answered at the addresses that the settings name. */
StringList known_addresses_clusters(Arena *arena, const Settings *settings);
