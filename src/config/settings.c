#include "config/settings.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "config/address.h"
#include "config/gather.h"
#include "config/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

void settings_init(Settings *settings)
{
    /* A broker holds a change for up to 60 s while it looks for the controller. */
    *settings = (Settings){.timeout = SECONDS(5), .settle_time = SECONDS(70)};
}

void settings_free(Settings *settings)
{
    arena_free(&settings->arena);
    *settings = (Settings){0};
}

bool settings_have_source(const Settings *settings)
{
    return settings->from.count > 0 || settings->brokers.count > 0 || settings->controllers.count > 0;
}

static bool is_folder(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

static bool complete_folders(Settings *settings, Error *error)
{
    struct stat found;
    if (!settings->state_dir)
        settings->state_dir = path_in_xdg(&settings->arena, "XDG_STATE_HOME", ".local/state", "kmedic");
    else if (stat(settings->state_dir, &found) == 0 && !S_ISDIR(found.st_mode))
        return FAIL(error, STATUS_BAD_INPUT, "--state-dir: %s is not a folder", settings->state_dir);

    if (settings->runbook_dir)
        return is_folder(settings->runbook_dir) ||
               FAIL(error, STATUS_BAD_INPUT, "--runbook-dir: %s is not a folder", settings->runbook_dir);
    const char *usual = path_in_xdg(&settings->arena, "XDG_DATA_HOME", ".local/share", "kmedic/runbooks");
    settings->runbook_dir = usual && is_folder(usual) ? usual : NULL;
    return true;
}

/* Whoever sets a guard means it, so only a plain "no" leaves it off. */
static bool environment_says_read_only(void)
{
    static const char *const off[] = {"", "0", "false", "no", "off"};
    const char *value = getenv("KMEDIC_READ_ONLY");
    for (size_t i = 0; value && i < COUNT_OF(off); i++)
        if (strcasecmp(value, off[i]) == 0)
            return false;
    return value != NULL;
}

static void add_argument(Settings *settings, const char *option, const char *value)
{
    Arena *arena = &settings->arena;
    if (!text_is_blank(value))
        LIST_ADD(arena, settings->arguments, arena_printf(arena, "--%s=%s", option, value));
}

/* Paths are absolute, since the other process may run in another folder. */
static void derive_arguments(Settings *settings)
{
    Arena *arena = &settings->arena;
    add_argument(settings, "bootstrap-server", address_join(arena, &settings->brokers));
    add_argument(settings, "bootstrap-controller", address_join(arena, &settings->controllers));
    add_argument(settings, "controller-config",
                 path_absolute(arena, NULL, settings->given.controller_config));
    add_argument(settings, "address-map", address_map_join(arena, &settings->address_map));
    for (size_t i = 0; i < settings->from.count; i++)
        add_argument(settings, "from", path_absolute(arena, NULL, settings->from.items[i]));
    add_argument(settings, "state-dir", path_absolute(arena, NULL, settings->state_dir));
    add_argument(settings, "runbook-dir", path_absolute(arena, NULL, settings->runbook_dir));
    add_argument(settings, "timeout",
                 arena_printf(arena, "%" PRId64 ".%03" PRId64, settings->timeout / SECONDS(1),
                              settings->timeout % SECONDS(1)));
    if (settings->read_only)
        LIST_ADD(arena, settings->arguments, "--read-only");
    if (settings->sees_all_topics)
        LIST_ADD(arena, settings->arguments, "--sees-all-topics");
}

/* GSSAPI takes its file from the environment alone, which may only be changed before there are threads. */
static void export_krb5_conf(const Settings *settings)
{
    const char *path = settings->broker_security.sasl.kerberos.krb5_conf;
    path = path ? path : settings->controller_security.sasl.kerberos.krb5_conf;
    if (path)
        setenv("KRB5_CONFIG", path, true);
}

bool settings_complete(Settings *settings, Error *error)
{
    if (settings->from.count > 0 && (settings->brokers.count > 0 || settings->controllers.count > 0))
        return FAIL(error, STATUS_BAD_INPUT,
                    "--from reads a file instead of a cluster; give it or a bootstrap address, not both");
    if (!settings->never_connects && !gather_connection(settings, error))
        return false;
    if (settings->at && (settings->brokers.count > 0 || settings->controllers.count > 0))
        return FAIL(error, STATUS_BAD_INPUT, "--at chooses a frame of a recording, and needs --from");
    if (!complete_folders(settings, error))
        return false;
    const char *settle_time = getenv("KMEDIC_SETTLE_TIME");
    if (!text_is_blank(settle_time) && !parse_seconds(settle_time, &settings->settle_time))
        return FAIL(error, STATUS_BAD_INPUT, "KMEDIC_SETTLE_TIME: '%s' is not a number of seconds",
                    settle_time);
    settings->read_only = settings->read_only || environment_says_read_only();
    export_krb5_conf(settings);
    derive_arguments(settings);
    return true;
}
