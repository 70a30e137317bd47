/* The topics in which Kafka keeps its own state, and what is at stake in each. */
#pragma once

typedef struct InternalTopic {
    const char *name;
    const char *clients;       /* those whose coordinators are its leaders; NULL if it has no coordinators */
    const char *while_offline; /* sentences; NULL with `clients` */
    const char *if_truncated;  /* sentences, to follow its name */
} InternalTopic;

/* Ends with a row that has no name. */
extern const InternalTopic internal_topics[];

/* NULL for any other topic. */
const InternalTopic *internal_topic(const char *name);
