/* Addresses as people type them. Nothing here resolves a name. */
#pragma once

#include "config/settings.h"

/* Adds each of "host:port,[IPv6]:port,LISTENER://host:port" that the list does not have yet.
 * Fails with STATUS_BAD_INPUT, naming the address at fault. */
bool address_parse_list(Arena *arena, const char *text, AddressList *list, Error *error);
/* The text that address_parse_list reads back as the same list. */
const char *address_join(Arena *arena, const AddressList *list);

/* If an address in the text starts with a protocol other than PLAINTEXT, as in SSL://host:9093, sets `scheme`
 * to its name. That chooses nothing, but it rules plaintext out. */
void address_note_scheme(const char *text, const char **scheme);

/* Adds each of "host:port=host:port,host=host". Fails with STATUS_BAD_INPUT. */
bool address_map_parse(Arena *arena, const char *text, AddressMap *map, Error *error);
const char *address_map_join(Arena *arena, const AddressMap *map);
/* Where to connect in order to reach `advertised`: itself, unless the map says otherwise. Certificates and
 * Kerberos still go by the advertised name. */
Address address_map_lookup(const AddressMap *map, Address advertised);
