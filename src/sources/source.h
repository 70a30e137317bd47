/* Reads whichever source the settings name. */
#pragma once

#include "sources/cluster/collector.h"

/* The snapshot behind `status`, with one reference: of the files that the collector's settings name, or else
 * of the cluster. Fails as saved_read or collector_scan_all does. */
Snapshot *source_read(Collector *collector, Error *error);
