/* The machinery of one look, private to this folder. Each part of a snapshot starts calls and names the
 * function that takes each reply; one loop then serves them all, under one deadline. */
#pragma once

#include "journal/state.h"
#include "kafka/api/api.h"
#include "sources/cluster/collector.h"
#include "sources/cluster/node_cache.h"

/* For work that belongs to no part of the snapshot. */
#define NO_PART PART_COUNT

/* What ACLs were last found to hide. A broker logs each denied question, so it is not asked at every look. */
typedef struct Blindness {
    int64_t good_until; /* on clock_monotonic; 0 if it was never learned */
    char why[400];      /* empty if nothing is hidden */
} Blindness;

struct Observer {
    const Settings *settings;
    Client *client;
    Progress progress;
    Contacts contacts;
    Address source; /* the broker whose view was last taken; no host before the first look */
    bool impatient; /* a node that is known to be silent is not waited for again */
    bool disputed;  /* the brokers disagreed in the last look */
    /* In the last look the voters said that they have no leader. An impatient observer then sends brokers
     * nothing to forward: each such request would stay in their queue for a minute. */
    bool hold_forwarding;
    const Snapshot *last_quorum; /* only the cluster id, the quorum and `frozen`; NULL at first */
    int64_t cost;                /* milliseconds that the source took over the last partitions */
    Blindness to_topics, to_groups;
    int64_t group_probes_at; /* on clock_monotonic: made-up groups were denied, and are not asked about until
                                then */
    Ledger *ledger;
    char *ledger_cluster;
    bool addresses_saved; /* as those of `ledger_cluster` */
};

typedef struct Look Look;
typedef struct Task Task;

/* Must finish the task's call, if it has one. */
typedef void Handler(Look *look, Task *task);

struct Task {
    Part part;
    Handler *handle;
    void *context;
    Address address;
    Call *call;    /* NULL for an alarm */
    int64_t due;   /* of an alarm, on clock_monotonic */
    bool optional; /* the look does not wait for it */
    bool awaited;  /* of an alarm, which is otherwise optional */
    bool over;
};

/* Runs once, when the last call of its part has ended. */
typedef struct Closing {
    void (*run)(Look *look, void *context);
    void *context;
} Closing;

struct Look {
    Observer *observer;
    Client *client;
    Snapshot *snapshot;
    Arena arena; /* what lasts only as long as the look */
    int64_t deadline;
    bool some_topics; /* the snapshot is not meant to have them all */
    LIST(Task *) tasks;
    LIST(Call *) waiting;
    struct {
        bool open, learned;
        Closing closing;
        int64_t began, cost; /* the time from its start to its last answer */
    } parts[PART_COUNT + 1];
};

/* The snapshot may be NULL, and be set later. The deadline starts here. */
void look_begin(Look *look, Observer *observer, Snapshot *snapshot);
/* Returns when no call that matters is left. */
void look_run(Look *look);
/* Abandons what is still pending. The snapshot stays the caller's. */
void look_end(Look *look);

Route look_route(Look *look, Address address, Lane lane);
/* The same, giving up after `patience` milliseconds if that is sooner. */
Route look_route_within(Look *look, Address address, Lane lane, int64_t patience);
void look_await(Look *look, Task task);
/* Abandons the tasks that have this context, or this part. */
void look_drop(Look *look, const void *context);
void look_drop_part(Look *look, Part part);
/* Lets the tasks that have this context go on without being waited for. */
void look_excuse(Look *look, const void *context);

/* A part is opened before its first call. It gets its time when it closes, if anything was learned. */
void look_open(Look *look, Part part, Closing closing);
void look_learned(Look *look, Part part);
/* The first reason is kept. */
void look_failed(Look *look, Part part, const char *format, ...) PRINTF_LIKE(3, 4);
void look_gap(Look *look, const char *format, ...) PRINTF_LIKE(2, 3);
/* A fault in words, in the look's arena. */
const char *look_why(Look *look, Address address, const Fault *fault);
/* Notes a node that failed a question which any working node answers at once. */
void look_suspect(Look *look, Address address, const Fault *fault);
void look_report(Look *look, const char *what, size_t done, size_t total);

static inline Address broker_address(const Broker *broker)
{
    return (Address){broker->host, broker->port};
}

/* A question that any broker can answer. It goes to one, and to the next if that fails or is slow. */
typedef struct Errand {
    Part part;
    Lane lane;
    int64_t patience; /* before the next broker is asked too */
    AddressList via;
    Call *(*start)(Look *look, Route route, void *context);
    bool (*finish)(Look *look, const Task *task, void *context, Fault *fault);
    /* When all have failed. If NULL, the part is marked as failed. */
    void (*give_up)(Look *look, void *context, const Fault *fault, const char *why);
    void *context;
    size_t asked, failed; /* private */
} Errand;

/* Returns the context of its tasks. */
const void *errand_run(Look *look, Errand errand);
/* The source, then a few other brokers of the snapshot, the likeliest to answer first. */
AddressList errand_brokers(Look *look);
