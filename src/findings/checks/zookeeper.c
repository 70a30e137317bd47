#include "findings/checks/checks.h"

void check_zookeeper_down(CheckContext *context)
{
    const Snapshot *snapshot = context->snapshot;
    if (!snapshot->zookeeper_down)
        return;
    Finding *finding = check_report(context, SEVERITY_CRITICAL,
                                    "ZooKeeper does not answer the brokers: no leader or ISR can change");
    const char *why = snapshot->parts[PART_MIN_ISR].error;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "A broker answers from its memory, but not what it must read from ZooKeeper%s%s.",
            why ? ": " : "", why ? why : "");
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Reads and writes go on while every broker stays up. Bring back a majority of ZooKeeper's "
            "servers, or the brokers' route to them. Until then, stop no broker: its partitions would get no "
            "new leader, and it could not start again.");
    doc_add(&finding->doc, ROLE_WARNING, 0,
            "Stop other tools that read topic configs, such as kafka-topics.sh --describe and monitors. Each "
            "such request holds one of a broker's I/O threads (8 by default), and with the last one writes "
            "stop.");
}
