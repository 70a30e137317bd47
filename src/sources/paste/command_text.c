/* Prompts and commands in saved text, and whether a command shows all that its tool printed. */
#include "sources/paste/readers.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_PROMPT = 160, /* bytes */
    MOST_PROMPT_WORDS = 4,
};

static const char *const tools[] = {
    "kafka-topics", "kafka-metadata-quorum", "kafka-log-dirs", "kafka-consumer-groups", "kcat", "kafkacat",
};
static const char *const topic_options[] = {
    "--topic",
    "--topic-id",
    "--exclude-internal",
    "--topics-with-overrides",
};
/* They drop lines with no pipe in sight. */
static const char *const filters[] = {
    "head",    "tail",    "grep",          "egrep",       "fgrep", "zgrep",  "rg",
    "awk",     "sed",     "cut",           "less",        "more",  "watch",  "sls",
    "findstr", "timeout", "Select-String", "-TotalCount", "-Tail", "--tail", "--limit-bytes",
};
/* After a pipe, any other program counts as a filter. */
static const char *const whole_copiers[] = {
    "tee", "cat", "sort", "column", "expand", "ts", "pbcopy", "xclip", "clip", "Tee-Object", "Out-File",
};

#define AMONG(word, names) among(word, names, COUNT_OF(names))

static bool among(const char *word, const char *const *names, size_t count)
{
    while (count > 0 && !text_equal(word, names[count - 1]))
        count--;
    return count > 0;
}

/* As fish, SUSE's bash and PowerShell write it. Another > may be a redirection, or end a mail address. */
static bool ends_in_angle(const char *line, const char *at)
{
    size_t length = (size_t)(at - line);
    if (memmem(line, length, ":\\", 2))
        return true;
    return length > 0 && at[-1] != ' ' && !memchr(line, '<', length) && (at[1] == ' ' || at[1] == '\0') &&
           (line[strcspn(line, "@ ")] == '@' || text_starts_with(line, "PS /"));
}

/* Where the command starts in "me@jump:~$ ls", "[root@jump ~]# ls" or "PS C:\> ls". NULL for no prompt. */
static const char *after_prompt(const char *line)
{
    size_t words = 1;
    for (const char *at = line; *at && at - line < LONGEST_PROMPT && words <= MOST_PROMPT_WORDS; at++) {
        if (text_starts_with(at, "\u276f") || text_starts_with(at, "\u279c"))
            return at + strlen("\u276f");
        bool starts_word = at == line || at[-1] == ' ', ends_word = at[1] == ' ' || at[1] == '\0';
        bool comment = at == line && !text_is_blank(at + 1);
        bool after_host = words == 1 && isalpha((unsigned char)*line);
        if (ends_word &&
            (*at == '$' || (*at == '#' && !comment) || (*at == '%' && (starts_word || after_host))))
            return at + 1;
        if (*at == '>' && ends_in_angle(line, at))
            return at + 1;
        /* A time or a label may stand before the user's name. */
        if (*at == '@' && (*line == '[' || *line == '('))
            words = 1;
        words += *at == ' ' && at[1] != ' ';
    }
    return NULL;
}

/* "/opt/kafka/bin/kafka-topics.sh" is kafka-topics, and "--topic=orders" is --topic. */
static const char *name_of(char *word)
{
    word[strcspn(word, "=")] = '\0';
    for (char *at = word; *at; at++)
        if (*at == '/' || *at == '\\')
            word = at + 1;
    word[strcspn(word, ".")] = '\0';
    return word;
}

/* What one line of a command holds. */
typedef struct CommandLine {
    const char *tool, *filter;
    bool describes, names_topics;
} CommandLine;

static CommandLine read_words(Arena *arena, const char *text, bool piped)
{
    CommandLine found = {0};
    char *stages = NULL, *words = NULL, *copy = arena_strdup(arena, text);
    for (char *either = copy; (either = strstr(either, "||"));)
        memset(either, ';', 2);
    piped = piped || *copy == '|';
    for (char *stage = strtok_r(copy, "|", &stages); stage; stage = strtok_r(NULL, "|", &stages)) {
        for (char *word = strtok_r(stage, " \"';()", &words); word;
             word = strtok_r(NULL, " \"';()", &words)) {
            const char *name = name_of(word);
            if (!*name || text_equal(name, "sudo"))
                continue;
            if (!found.filter && (piped ? !AMONG(name, whole_copiers) : AMONG(name, filters)))
                found.filter = name;
            found.tool = AMONG(name, tools) ? name : found.tool;
            found.describes = found.describes || text_equal(name, "--describe");
            found.names_topics = found.names_topics || AMONG(name, topic_options);
            piped = false;
        }
        piped = true;
    }
    return found;
}

bool command_text_read(Paste *paste, const char *line)
{
    PastedCommand *command = &paste->command;
    const char *typed = after_prompt(line);
    bool continues = !typed && command->open &&
                     (command->ends_with == '\\' || command->ends_with == '|' ||
                      text_starts_with(line, "--") || *line == '|');
    CommandLine found =
        read_words(&paste->arena, typed ? typed : line, continues && command->ends_with == '|');
    /* Not every prompt can be known, and a long command may be wrapped. */
    bool filters_output =
        !paste->in_output && found.filter && strstr(line, arena_printf(&paste->arena, "%s -", found.filter));
    command->open = typed || continues || found.tool || found.describes || filters_output;
    if (!command->open)
        return false;

    /* What was filtered into a file may be shown by a later command. */
    if (!continues && !command->saves)
        *command = (PastedCommand){.open = true};
    command->saves = command->saves || strstr(typed ? typed : line, " >");
    if (found.tool)
        command->of_other_tool = !text_equal(found.tool, "kafka-topics");
    if (!command->loss && found.filter)
        command->loss =
            arena_printf(&paste->arena, "the command at %s:%zu has %.30s in it, which can drop lines",
                         paste->source, paste->line, found.filter);
    if (!command->loss && found.names_topics && !command->of_other_tool)
        command->loss = arena_printf(&paste->arena, "the command at %s:%zu asks for some topics only",
                                     paste->source, paste->line);
    command->saves = command->saves && command->loss;
    for (const char *at = line; *at; at++)
        if (*at != ' ')
            command->ends_with = *at;
    return true;
}
