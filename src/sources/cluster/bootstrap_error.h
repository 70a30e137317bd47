/* The one line that says why an address is of no use. Every command gives the same one. */
#pragma once

#include "kafka/types.h"

/* For a broker that gave no list of brokers: names the cause where the fault alone does not.
 * `answered` means that its list was empty. */
void bootstrap_error_refine(const Client *client, Address address, bool answered, Fault *fault);
/* "kafka-1:9092 (mapped to localhost:19092): cannot connect: connection refused" */
const char *bootstrap_error_text(Arena *arena, const Settings *settings, Address address, const Fault *fault);
