/* The lines that hold no facts. Once a tool's output has begun, and until the next prompt, each must be known
 * to be harmless: a tool that dies, a pager and a person who shortens a paste all leave a line of their own.
 * Before the output a line may be a title, and counts only if it shows a loss. */
#include "sources/paste/readers.h"

#include "base/text.h"

#include <string.h>

enum {
    LONGEST_PREFIX = 200, /* bytes */
};

#define HAS_ANY(line, parts) has_any(line, parts, COUNT_OF(parts))

static bool has_any(const char *line, const char *const *parts, size_t count)
{
    while (count > 0 && !strstr(line, parts[count - 1]))
        count--;
    return count > 0;
}

/* Output that is Kafka's, and still says nothing of the cluster's state. The first row to match counts. */
static void note_dead_end(Paste *paste, const char *line)
{
    static const struct {
        const char *sign, *meaning;
    } ends[] = {
        {"partition replica assignment",
         "this is from kafka-reassign-partitions, which shows no leaders or ISRs. To carry it out, use "
         "`kmedic plan reassign --file`"},
        {"FIND_COORDINATOR",
         "kafka-consumer-groups found no coordinator, as when a partition of " OFFSETS_TOPIC " is offline. "
         "Save kafka-topics --describe instead"},
        {"consumer group command failed", "kafka-consumer-groups failed, and showed nothing"},
        {"Error while executing topic command",
         "kafka-topics failed, and showed nothing. Try another broker, or kcat -L"},
        {"Failed to acquire metadata", "kcat failed, and showed nothing. Try another broker"},
    };
    for (size_t i = 0; !paste->dead_end && i < COUNT_OF(ends); i++)
        if (strstr(line, ends[i].sign))
            paste->dead_end =
                arena_printf(&paste->arena, "%s:%zu: %s", paste->source, paste->line, ends[i].meaning);
}

/* What stops a tool even in the middle of a warning. */
static bool shows_end(const char *line)
{
    return text_starts_with(line, "^C") || text_starts_with(line, "^Z") || strstr(line, "OutOfMemoryError");
}

/* A client's warning does not stop its tool. %3 and the like are librdkafka's. */
static bool is_log_line(const char *line)
{
    static const char *const levels[] = {" WARN ", " INFO ", " DEBUG ", " TRACE "};
    return HAS_ANY(line, levels) || text_starts_with(line, "WARN ") || text_starts_with(line, "INFO ") ||
           (line[0] == '%' && line[1] >= '3' && line[1] <= '7');
}

static bool is_stack_trace(const char *line)
{
    static const char *const starts[] = {"at ", "Caused by: ", "java.", "javax.", "org.apache."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(line, starts[i]))
            return true;
    return text_starts_with(line, "... ") && strstr(line, " more");
}

/* From the tools, Java, kubectl, ssh and the shell's `time`; or a rule between two outputs. */
static bool is_notice(const char *line)
{
    static const char *const parts[] = {
        "Querying brokers for log directories",
        "Received log directory information",
        "has no active members",
        "is rebalancing",
        "SLF4J",
        "log4j:WARN",
        "main ERROR Reconfiguration failed",
        "Picked up JAVA_",
        "Picked up _JAVA_",
        "Server VM warning:",
        "Defaulted container",
    };
    static const char *const times[] = {"real ", "user ", "sys "};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (text_starts_with(line, times[i]) && line[strspn(line, "realusy 0123456789m.,")] == '\0')
            return true;
    /* grep puts this where it dropped lines. */
    if (text_equal(line, "--"))
        return false;
    return HAS_ANY(line, parts) || (strstr(line, "Connection to ") && strstr(line, " closed.")) ||
           line[strspn(line, " -=_+|")] == '\0';
}

static bool shows_failure(const char *line)
{
    static const char *const signs[] = {"Exception", "Error", "ERROR", "FATAL", "^C", "^Z", "Killed"};
    /* The shell names the command that ended, which must not pass for a new one. */
    static const char *const endings[] = {"Terminated",      "Segmentation fault", "core dumped",
                                          "+ Stopped",       "+  Stopped",         "zsh: killed",
                                          "zsh: terminated", "zsh: suspended"};
    return HAS_ANY(line, signs) || HAS_ANY(line, endings);
}

static bool shows_omission(const char *line)
{
    static const char *const signs[] = {"...", "\u2026", "truncated", "omitted", "snip", "--More--"};
    return HAS_ANY(line, signs) || text_contains(line, "leader:");
}

/* watch shows one screen of its command's output. */
static bool is_watch_heading(const char *line)
{
    const char *interval = text_starts_with(line, "Every ") ? line + strlen("Every ") : NULL;
    return interval && text_starts_with(interval + strspn(interval, "0123456789.,"), "s:");
}

static void note_stray(Paste *paste)
{
    if (paste->strays++ == 0)
        paste->first_stray = paste->line;
}

/* False for a line of which nothing is known. */
static bool account_for(Paste *paste, const char *line)
{
    if (shows_failure(line)) {
        if (!paste->failed)
            paste_gap(paste, "the text shows a failure at %s:%zu", paste->source, paste->line);
        paste->failed = true;
    } else if (is_watch_heading(line)) {
        paste_gap(paste, "%s:%zu is from watch, which shows one screen only", paste->source, paste->line);
    } else if (command_text_read(paste, line)) {
        paste->in_output = false;
    } else if (shows_omission(line)) {
        note_stray(paste);
    } else {
        return false;
    }
    return true;
}

void remarks_read_line(Paste *paste, const char *line)
{
    if (text_is_blank(line))
        return;
    note_dead_end(paste, line);
    if (strstr(line, "consumer group command failed"))
        paste->snapshot->parts[PART_GROUPS].error = "kafka-consumer-groups failed";
    paste->in_warning =
        !shows_end(line) && (is_log_line(line) || (paste->in_warning && is_stack_trace(line)));
    if (!paste->in_warning && !is_notice(line) && !account_for(paste, line) && paste->in_output)
        note_stray(paste);
}

void remarks_read_prefix(Paste *paste, const char *prefix)
{
    if (strlen(prefix) > LONGEST_PREFIX)
        note_stray(paste);
    else if (*prefix && !is_log_line(prefix))
        account_for(paste, prefix);
}

void remarks_see_output(Paste *paste, bool by_line)
{
    if (by_line && paste->command.loss && !paste->command.told) {
        paste_gap(paste, "%s", paste->command.loss);
        paste->command.told = true;
    }
    paste->in_output = true;
    paste->in_warning = paste->command.open = paste->command.saves = false;
}

void remarks_close(Paste *paste)
{
    if (paste->strays > 0)
        paste_gap(paste, "%s has %s of unknown meaning, first at line %zu, so it may be incomplete",
                  paste->source, fmt_counted((int64_t)paste->strays, "line").text, paste->first_stray);
    paste->strays = 0;
    paste->in_output = paste->in_warning = paste->failed = false;
    paste->command = (PastedCommand){0};
}
