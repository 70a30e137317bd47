/* The difference between two frames, private to recordings. It knows JSON and nothing of snapshots.
 *
 * A patch that is not an object replaces the value. For an object, it holds a patch for each member that
 * differs, and null for one that is gone. For an array, its keys are positions in the old one, in order:
 * "7" patches that element, "-7" drops it, and "+7" holds the elements to put before it. */
#pragma once

#include "base/buf.h"

#include <cJSON.h>

/* Appends the patch between two objects, as a JsonWriter wrote them without `pretty`. It works on the text,
 * since most of a large frame is passed over with one memcmp. An array must not turn into an object. */
void patch_write(Buf *out, const Buf *before, const Buf *after);
/* Takes the patch's values into `object`. False if it does not fit, which leaves `object` half changed. */
bool patch_apply(cJSON *object, cJSON *patch);
