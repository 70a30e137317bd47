/* A broker in ZooKeeper mode reads a topic's configs from ZooKeeper, on one of its few I/O threads. While
 * ZooKeeper is away that thread waits, even after the client has left, and with the last one writes stop.
 * So such a request is written down before it leaves, and no run that shares the state folder sends that
 * broker another until the first is known to have ended. */
#pragma once

#include "sources/cluster/scan.h"

/* Whether a broker that would be asked may be in ZooKeeper mode, as some are during a migration. */
bool zookeeper_is_used(Scan *scan);
/* Runs the requests one after another, all for the same part. Only their part, `start`, `finish` and context
 * are used, and the array must last as long as the scan. */
void zookeeper_ask_any(Scan *scan, const AnyBrokerRequest *asks, size_t count);
