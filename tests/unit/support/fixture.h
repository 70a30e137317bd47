/* Snapshots for unit tests, written as text: a statement on each line, or between semicolons.
 *
 *     Snapshot *snapshot = fixture("brokers 2,3; topic orders min=2;"
 *                                  "p 0 leader=2 replicas=1,2,3 isr=2,3;"
 *                                  "p 1 replicas=1,2,3 isr=1; copy 2 epoch=4 end=1000");
 *
 * The cluster is "test-cluster", on KRaft, and every part was learned at FIXTURE_NOW. A broker that only a
 * replica list names is down. Ages are in seconds, and a list may be empty ("isr=").
 *
 *   cluster [zookeeper] [migrating] [elr] [frozen] [text] [id=ID]
 *   gap WORD
 *   unknown PART            failed PART       PART is a word of part_name, such as "moves"
 *   brokers IDS
 *   broker ID [down|starting|unreachable|unknown] [rack=R] [for=AGE] [SETTING.WITH.DOTS=VALUE ...]
 *   dir PATH [offline] [cordoned] [total=N] [usable=N] [logs=N]           of the last broker
 *   topic NAME [min=N] [id=BYTE] [SETTING.WITH.DOTS=VALUE ...]            without min=, it is unknown
 *   p INDEX replicas=IDS [leader=ID] [isr=IDS] [epoch=N] [elr=IDS] [last=ID] [offline=IDS] [adding=IDS]
 *           [removing=IDS] [observers=IDS] [hwm=N] [for=AGE]
 *       With neither leader= nor isr= it is healthy, led by its first replica. With isr= alone it is offline.
 *   copy BROKER [end=N] [epoch=N] [start=N] [size=N] [epochs=EPOCH:END,...]    of the last partition
 *   group ID [state=S] [share] [client=ID]
 *   commit TOPIC INDEX offset=N [epoch=N] [start=N] [end=N] [epoch_end=N]  of the last group
 *   quorum [leader=ID] [epoch=N] [calm=AGE]                               without leader=, it has none
 *   observer ID [lag=N] [fetched=AGE] [caught_up=AGE] [moved] [still=AGE]  after quorum
 *   voter ID [silent|forbidden|unasked] [epoch=N] [follows=ID], and the same as an observer
 *   cut TOPIC INDEX offset=N [id=BYTE] [group=ID committed=N]
 *   debt topic|broker NAME KEY [value=V] [earlier=V] [in-use]
 */
#pragma once

#include "base/buf.h"
#include "base/doc.h"
#include "base/error.h"
#include "model/snapshot.h"

#define FIXTURE_NOW INT64_C(1775790371000) /* 2026-04-10T03:06:11Z */

/* Indexed, and free to be changed. The caller releases it. A mistake in the text ends the test program. */
Snapshot *fixture(const char *text);

/* Appends a recording of one frame. */
void recording_of(Buf *out, const Snapshot *snapshot);
/* The last frame of a recording, which messages call "f"; or NULL. */
Snapshot *recording_parse(const char *text, Error *error);

/* A document as plain, unwrapped text, in its own arena. */
const char *doc_text(const Doc *doc);
