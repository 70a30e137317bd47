/* What the readers of each tool's output share. They only collect; assemble.c draws the conclusions. */
#pragma once

#include "sources/paste/paste.h"

#include <cJSON.h>

enum {
    MOST_WORDS = 16,
};

/* What a reader made of a line. */
typedef enum PasteReader {
    READ_OTHER, /* it is not of this tool */
    READ_TAKEN,
    READ_NO_FACTS, /* as a heading, which alone does not make a file recognisable */
    READ_BROKEN,   /* it is of this tool, and cannot be read */
} PasteReader;

/* A topic's heading, or one of its partitions. */
typedef struct PastedRow {
    const char *topic;
    int32_t index; /* UNKNOWN in a heading */
    size_t order;  /* in the text */
    bool from_kcat;

    int32_t partition_count;
    Uuid id;
    const char *configs; /* "key=value,..."; NULL if they are not shown */

    int32_t leader;
    IdList replicas, isr;
    const PartitionDetail *detail; /* NULL if the row shows none */
    bool may_be_cut;               /* the text ends within or right after its ISR */
} PastedRow;

typedef struct PastedOffset {
    const char *group;
    CommittedOffset commit;
    size_t order;
} PastedOffset;

/* A replica in a log directory that works. */
typedef struct Stored {
    const char *topic;
    int32_t partition, broker;
} Stored;

typedef struct LineWords {
    char *at[MOST_WORDS];
    size_t count; /* words past the last place are left out */
} LineWords;

/* Where kafka-consumer-groups puts each fact; UNKNOWN for a column that it lacks. */
typedef struct GroupColumns {
    bool open; /* rows may follow */
    int group, topic, partition, offset, log_end;
} GroupColumns;

/* The last command in the text. */
typedef struct PastedCommand {
    bool open;          /* no output has followed it yet */
    char ends_with;     /* its last line */
    bool of_other_tool; /* than kafka-topics */
    const char *loss;   /* why its output may not be whole */
    bool saves;         /* that output to a file */
    bool told;          /* the loss is among the gaps */
} PastedCommand;

struct Paste {
    Arena arena;
    Snapshot *snapshot; /* takes brokers, log directories and gaps at once, and the rest at the end */

    const char *source;
    size_t line;
    bool at_end;   /* only blank lines follow this one */
    bool unended;  /* not even a newline does */
    bool rejoined; /* it was wrapped over several */
    size_t taken;  /* lines with facts in them */
    size_t broken; /* lines that could not be read */
    const char *first_broken;
    const char *dead_end; /* why this file may hold nothing, if it says so itself */

    PastedCommand command;
    bool in_output;  /* a tool's has begun, and no prompt has followed */
    bool in_warning; /* a stack trace here belongs to a line of a log */
    bool failed;     /* an error was seen */
    size_t strays;   /* lines that are not accounted for */
    size_t first_stray;

    LIST(PastedRow) rows;
    bool shows_reassignments; /* kafka-topics is new enough to print them */
    bool ends_with_elr;       /* as its last row did */
    bool has_topic_count;     /* kcat said how many there are, even if none */

    struct {
        const char *topic; /* that the next partitions belong to */
        int64_t topics_due, brokers_due;
        bool lists_brokers;
        IdList brokers;
    } kcat;

    struct {
        bool has_status, has_table, table_broken;
        int64_t largest_lag, largest_lag_time;
        int64_t now; /* the leader's clock, when the table has timestamps */
        Quorum status, table;
    } quorum;

    LIST(Stored) stored;
    GroupColumns columns;
    LIST(PastedOffset) commits;
};

/* Each may overwrite a line, unless it answers READ_OTHER. */
PasteReader describe_read(Paste *paste, char *line);
PasteReader kcat_read(Paste *paste, char *line);
PasteReader quorum_text_read(Paste *paste, char *line);
PasteReader group_table_read(Paste *paste, char *line);
PasteReader kcat_read_json(Paste *paste, const cJSON *json);
PasteReader log_dirs_read_json(Paste *paste, const cJSON *json);

/* These take a line that no reader knows, and what stands before a row on its line. */
void remarks_read_line(Paste *paste, const char *line);
void remarks_read_prefix(Paste *paste, const char *prefix);
/* After each line or JSON document of a tool. A document shows by itself whether it is whole. */
void remarks_see_output(Paste *paste, bool by_line);
/* At the end of a file: reports the lines that are not accounted for. */
void remarks_close(Paste *paste);
/* False if the line is no prompt, and no part of a command. */
bool command_text_read(Paste *paste, const char *line);

/* Appends to `line` the lines from `*rest` on that are the wrapped remainder of its row, and steps past them.
 * Returns how many. */
size_t describe_rejoin(char *line, char **rest);

/* At the end of a listing or of a file: reports what kcat announced and the text lacks. */
void kcat_close(Paste *paste);
/* These fill their part of the snapshot. log_dirs_finish needs it indexed. */
void quorum_text_finish(Paste *paste);
void group_table_finish(Paste *paste);
void log_dirs_finish(Paste *paste);

/* False, adding nothing, for a row that Kafka could not have printed. */
bool paste_add_row(Paste *paste, PastedRow row);
/* A broker that the text shows to be running. The pointer lasts until the next call. */
Broker *paste_running_broker(Paste *paste, int32_t id);
/* Says why the snapshot is incomplete, once. */
void paste_gap(Paste *paste, const char *format, ...) PRINTF_LIKE(2, 3);

/* Undoes what terminals, chats and Markdown do to text. Every line keeps its number, and loses its indent. */
void token_clean(Buf *text);
/* Cuts spaces and quote marks from both ends, in place. */
char *token_trim(char *text);
/* Splits at spaces, in place. */
LineWords token_words(char *line);
/* Steps past `literal` and the spaces around it, if it is next. */
bool token_literal(char **at, const char *literal);
/* Steps past a decimal number from -1 to `most`, and the spaces before it. */
bool token_number(char **at, int64_t most, int64_t *value);
/* Steps past distinct ids with commas between them; there may be none. A comma after the last one stays. */
bool token_ids(Arena *arena, char **at, IdList *list);
/* Splits "host:port", and keeps the host in the arena without its brackets. Changes nothing on failure. */
bool token_address(Arena *arena, const char *text, const char **host, int *port);
