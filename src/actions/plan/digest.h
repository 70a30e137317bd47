/* A plan's id. It is stored in files and journals, so the way it is computed can never change. */
#pragma once

#include "base/format.h"
#include "base/json_read.h"

/* The first 12 hex digits of the SHA-256 of a document's content, its own "id" aside. White space, the order
 * of members and the spelling of strings and numbers make no difference. */
ShortText plan_digest(const cJSON *document);
