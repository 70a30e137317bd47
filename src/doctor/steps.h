/* The steps of a diagnosis, private to this folder. */
#pragma once

#include "doctor/diagnosis.h"
#include "kafka/api/api.h"

/* The pointer lasts until the next remark. */
Remark *remark(Diagnosis *diagnosis, Layer layer, Result result, const char *format, ...) PRINTF_LIKE(4, 5);
/* Makes a remark the failure of the whole, at this one of the first six layers. */
void fail_at(Diagnosis *diagnosis, Layer layer, Remark *cause);

/* One question to one address. */
typedef struct Knock {
    Address address;
    int32_t id; /* of the broker that advertises it, or NO_NODE */
    Listener listener;
    Call *call; /* NULL once it has ended */
    Fault fault;
    NodeAddressList brokers;
    const char *cluster_id;
} Knock;

typedef LIST(Knock) Knocks;

/* Starts a knock at each address. */
Knocks knocks_start(Diagnosis *diagnosis, Client *client, AddressList addresses, Listener listener);
/* Waits for one that is answered. NULL if all fail. */
const Knock *knocks_first(Diagnosis *diagnosis, Client *client, Knocks *knocks);
void knocks_finish(Diagnosis *diagnosis, Client *client, Knocks *knocks);
/* Of knocks that failed, the one that got furthest. */
const Knock *knocks_furthest(const Knocks *knocks);
Layer knock_layer(const Knock *knock);
/* A warning with the cause and the fix. */
Remark *knock_remark(Diagnosis *diagnosis, Layer layer, const Knock *knock);

/* What to change, as a sentence; NULL if the fault's own words say it. */
const char *remedy_for(Arena *arena, const Settings *settings, const Knock *knock);

Knocks advertised_start(Diagnosis *diagnosis, Client *client, const Knock *entrance);
void advertised_judge(Diagnosis *diagnosis, Client *client, const Knock *entrance, Knocks *knocks);

/* These take the look that `status` would have. */
void judge_controllers(Diagnosis *diagnosis, const Snapshot *snapshot);
void judge_facts(Diagnosis *diagnosis, const Snapshot *snapshot);
void judge_permissions(Diagnosis *diagnosis, Collector *collector, const Snapshot *snapshot);
