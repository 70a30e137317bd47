#include "sources/source.h"

#include "sources/saved.h"

Snapshot *source_read(Collector *collector, Error *error)
{
    const Settings *settings = collector_settings(collector);
    return settings->from.count ? saved_read(settings, error) : collector_scan_all(collector, error);
}
