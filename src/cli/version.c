#include "cli/version.h"

#include <curses.h>
#include <librdkafka/rdkafka.h>
#include <openssl/crypto.h>
#include <string.h>
#include <yaml.h>

/* curses_version gives "ncurses 6.4.20221231". */
static const char *last_word(const char *text)
{
    const char *space = strrchr(text, ' ');
    return space ? space + 1 : text;
}

void version_print(Invocation *call)
{
    const struct {
        const char *name, *version;
    } parts[] = {
        {"kmedic", KMEDIC_VERSION},
        {"librdkafka", rd_kafka_version_str()},
        {"ncurses", last_word(curses_version())},
        {"OpenSSL", OpenSSL_version(OPENSSL_VERSION_STRING)},
        {"cJSON", cJSON_Version()},
        {"libyaml", yaml_get_version_string()},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (call->options[OPT_JSON])
            json_put_string(output_json(&call->output), parts[i].name, parts[i].version);
        else
            buf_printf(&call->output.text, "%s %s\n", parts[i].name, parts[i].version);
}
