/* Addresses as people type them. Nothing here resolves a name. */
#pragma once

#include "config/settings.h"

/* Adds each of "host:port,[IPv6]:port,PLAINTEXT://host:port" that the list does not have yet.
 * Fails with STATUS_BAD_INPUT, naming the address at fault. */
bool address_parse_list(Arena *arena, const char *text, AddressList *list, Error *error);
/* The text that address_parse_list reads back as the same list. */
const char *address_join(Arena *arena, const AddressList *list);

/* Where to connect in order to reach `advertised`: itself, unless the map says otherwise. Certificates and
 * Kerberos still go by the advertised name. */
Address address_map_lookup(const AddressMap *map, Address advertised);
