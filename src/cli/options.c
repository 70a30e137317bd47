#include "cli/options.h"

#include "base/parse.h"
#include "config/address.h"

static bool set_brokers(Settings *settings, const char *value, Error *error)
{
    return address_parse_list(&settings->arena, value, &settings->brokers, error);
}

static bool set_controllers(Settings *settings, const char *value, Error *error)
{
    return address_parse_list(&settings->arena, value, &settings->controllers, error);
}

static bool set_from(Settings *settings, const char *value, Error *error)
{
    (void)error;
    if (!strings_contain(&settings->from, value))
        LIST_ADD(&settings->arena, settings->from, value);
    return true;
}

static bool set_at(Settings *settings, const char *value, Error *error)
{
    (void)error;
    settings->at = value;
    return true;
}

static bool set_timeout(Settings *settings, const char *value, Error *error)
{
    return parse_seconds(value, &settings->timeout) ||
           FAIL(error, STATUS_BAD_INPUT, "'%s' is not a positive number of seconds, such as 5 or 0.5", value);
}

static bool set_read_only(Settings *settings, const char *value, Error *error)
{
    (void)value;
    (void)error;
    settings->read_only = true;
    return true;
}

static bool set_state_dir(Settings *settings, const char *value, Error *error)
{
    (void)error;
    settings->state_dir = value;
    return true;
}

static bool set_runbook_dir(Settings *settings, const char *value, Error *error)
{
    (void)error;
    settings->runbook_dir = value;
    return true;
}

const Option option_table[OPT_COUNT] = {
    [OPT_BOOTSTRAP_SERVER] = {"bootstrap-server", "HOST:PORT,...", "brokers; any one that answers is enough",
                              set_brokers, .letter = 'b', .global = true, .repeats = true},
    [OPT_BOOTSTRAP_CONTROLLER] = {"bootstrap-controller", "HOST:PORT,...",
                                  "controller listeners; otherwise found through the brokers",
                                  set_controllers, .global = true, .repeats = true},
    [OPT_FROM] = {"from", "FILE", "a recording or saved tool output, not a cluster; - is standard input",
                  set_from, .global = true, .repeats = true},
    [OPT_AT] = {"at", "FRAME|TIME", "that frame of the recording, such as 12 or 03:06:11; default the last",
                set_at, .global = true},
    [OPT_TIMEOUT] = {"timeout", "SECONDS", "the longest that one look waits for silent nodes; default 5",
                     set_timeout, .global = true},
    [OPT_READ_ONLY] = {"read-only", NULL, "refuse every change, as KMEDIC_READ_ONLY=1 does", set_read_only,
                       .global = true},
    [OPT_STATE_DIR] = {"state-dir", "DIR", "where the journals are; default $XDG_STATE_HOME/kmedic",
                       set_state_dir, .global = true},
    [OPT_RUNBOOK_DIR] = {"runbook-dir", "DIR", "your own runbooks; default $XDG_DATA_HOME/kmedic/runbooks",
                         set_runbook_dir, .global = true},
    [OPT_HELP] = {"help", NULL, "explain kmedic, or the command", .letter = 'h', .global = true},
    [OPT_VERSION] = {"version", NULL, "print the versions of kmedic and its libraries", .letter = 'V',
                     .global = true},
    [OPT_JSON] = {"json", .help = "print one JSON document, even on failure"},
    [OPT_ALL] = {"all", .help = "list every partition, the healthy ones too"},
    [OPT_STOP] = {"stop", "IDS", .help = "suppose that these brokers or controllers stop"},
    [OPT_STOP_RACK] = {"stop-rack", "RACK", .help = "suppose that every broker of this rack stops"},
    [OPT_START] = {"start", "IDS", .help = "suppose that these brokers or controllers start"},
    [OPT_OUTPUT] = {"output", "FILE", "the file to write", .letter = 'o'},
    [OPT_EXPORT] = {"export", "FILE", .help = "also write the moves as Kafka's reassignment JSON"},
    [OPT_EXPORT_ROLLBACK] = {"export-rollback", "FILE", .help = "the same for the way back"},
    [OPT_FOR] = {"for", "SECONDS", .help = "keep looking for this long"},
    [OPT_CONFIRM] = {"confirm", "PHRASE", "the plan's phrase, instead of typing it", .may_be_empty = true},
    [OPT_APPROVED_BY] = {"approved-by", "NAME", "who owns the data, and agreed to lose it",
                         .may_be_empty = true},
    [OPT_REASON] = {"reason", "TEXT", "why, for the journal and the report", .may_be_empty = true},
    [OPT_CLUSTER_ID] = {"cluster-id", "ID", .help = "whose journal to read, without asking the cluster"},
};
