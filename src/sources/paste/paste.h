/* A snapshot from text that was saved from kafka-topics, kcat, kafka-metadata-quorum, kafka-log-dirs or
 * kafka-consumer-groups, in any mix and among any other lines. docs/saved-text.md says what is inferred. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "model/snapshot.h"

typedef struct Paste Paste;

/* End with paste_free. */
Paste *paste_new(void);
void paste_free(Paste *paste);
/* Takes in one file's bytes, which it overwrites; `source` names it in messages. Fails with STATUS_BAD_INPUT
 * if nothing in it can be read. A single line that cannot be read becomes a gap instead. */
bool paste_add(Paste *paste, Buf *text, const char *source, Error *error);
/* All that was added, with one reference. Call it once. Fails as snapshot_within_limits does. */
Snapshot *paste_snapshot(Paste *paste, Error *error);
