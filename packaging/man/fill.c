/* Copies kmedic.1.in from standard input to standard output, and replaces the lines @OPTIONS@, @COMMANDS@
 * and @KEYS@ with what the program's own tables hold. */
#include "base/text.h"
#include "cli/help.h"
#include "roff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put_options(Arena *arena, const Command *command)
{
    HelpFlags flags = help_flags(arena, command);
    FOR_EACH (const HelpFlag, flag, flags)
        roff_entry(flag->term, flag->help);
}

/* help_entry writes a term as a row of a table, with the meaning beside it, below it, or both. */
static void put_explanation(Arena *arena, const Command *command)
{
    Doc doc = {.arena = arena};
    command->explain(&doc);
    bool in_entry = false;
    FOR_EACH (const DocLine, line, doc.lines) {
        if (line->role == ROLE_TABLE) {
            const char *gap = strstr(line->text, "  ");
            size_t length = gap ? (size_t)(gap - line->text) : strlen(line->text);
            const char *beside = line->text + length;
            roff_entry(arena_strndup(arena, line->text, length), beside + strspn(beside, " "));
            in_entry = true;
        } else if (*line->text) {
            in_entry = in_entry && line->indent > 0;
            if (!in_entry)
                puts(".PP");
            roff_text(line->role == ROLE_HEADING ? arena_printf(arena, "%s:", line->text) : line->text);
        }
    }
}

static void put_command(Arena *arena, const Command *command)
{
    printf(".SS %s\n.ft B\n", command->name);
    roff_text(
        arena_printf(arena, "kmedic %s%s%s", command->name, *command->usage ? " " : "", command->usage));
    puts(".ft R\n.PP");
    roff_text(command->details);
    if (command->explain)
        put_explanation(arena, command);
    if (command->takes) {
        puts(".PP\nOptions:");
        put_options(arena, command);
    }
    puts(".PP");
    roff_text(arena_printf(arena, "Exit status: %s", command->exits));
}

int main(void)
{
    Arena arena = {0};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        if (text_equal(line, "@OPTIONS@\n"))
            put_options(&arena, NULL);
        else if (text_equal(line, "@COMMANDS@\n"))
            for (const Command *const *command = command_table; *command; command++)
                put_command(&arena, *command);
        else if (text_equal(line, "@KEYS@\n"))
            roff_keys();
        else
            fputs(line, stdout);
    }
    free(line);
    arena_free(&arena);
    return ferror(stdin) || fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
