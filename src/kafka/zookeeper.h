/* Asks ZooKeeper which brokers have a session with it. It reads one node, and gives no credentials. */
#pragma once

#include "config/settings.h"
#include "kafka/types.h"

/* `connect` is a broker's zookeeper.connect. Asks all of its servers at once, through the address map, and
 * blocks until one answers or `deadline` (on clock_monotonic) has come. */
bool zookeeper_brokers(const char *connect, const AddressMap *map, int64_t deadline, Arena *arena,
                       IdList *brokers, Fault *fault);
/* Reads all that a server has sent so far. False also while that is not yet the whole answer. */
bool zookeeper_brokers_decode(Payload payload, Arena *arena, IdList *brokers, Fault *fault);
