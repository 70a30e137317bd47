/* Racks whose brokers are all down. */
#include "base/text.h"
#include "findings/checks/checks.h"

/* Its brokers if all are down, and there are several: one broker says nothing about its rack. */
static IdList down_with_rack(const CheckContext *context, const char *rack)
{
    IdList down = {0};
    FOR_EACH (const Broker, broker, context->snapshot->brokers) {
        if (!text_equal(broker->rack, rack))
            continue;
        if (broker->state != BROKER_DOWN)
            return (IdList){0};
        down = ids_with(context->arena, down, broker->id);
    }
    return down.count > 1 ? down : (IdList){0};
}

void check_rack_down(CheckContext *context)
{
    StringList racks = {0};
    IdList brokers = {0};
    Doc doc = {.arena = context->arena};
    FOR_EACH (const BrokerLoad, load, context->loads) {
        const Broker *broker = load->broker;
        if (broker->state != BROKER_DOWN || load->replicas == 0 || text_is_blank(broker->rack) ||
            strings_contain(&racks, broker->rack))
            continue;
        IdList down = down_with_rack(context, broker->rack);
        if (down.count == 0)
            continue;
        LIST_ADD(context->arena, racks, broker->rack);
        brokers = ids_union(context->arena, brokers, down);
        doc_add(&doc, ROLE_TEXT, 0, "Rack %s: %s.", broker->rack, fmt_nodes("broker", down).text);
    }
    if (racks.count == 0)
        return;

    const Finding *broker_down = findings_find(&context->findings, finding_kinds[FINDING_BROKER_DOWN].id);
    Finding *finding = check_report(context, broker_down ? broker_down->severity : SEVERITY_WARNING,
                                    "%s down, with all %zu brokers there",
                                    words_which(context->arena, "rack", &racks), brokers.count);
    finding->brokers = brokers;
    finding->doc = doc;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Look for one cause, such as the power or the network there. The disks are then likely to be "
            "intact, so find out when the rack returns before you give up any data.");
}
