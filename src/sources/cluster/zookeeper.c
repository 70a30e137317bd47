#include "sources/cluster/zookeeper.h"

#include "base/clock.h"
#include "journal/unanswered.h"
#include "kafka/zookeeper.h"
#include "sources/cluster/parts.h"

#include <stdlib.h>

#define ZOOKEEPER_CONNECT "zookeeper.connect"

enum {
    /* A broker that has lost ZooKeeper stays registered until its session ends, by default after 18 s. */
    SESSION_OVER = 20000,
    LEAST_PATIENCE = 2000, /* whatever the time-out: giving up early would bar a healthy broker */
    ENOUGH_HELD = 3,       /* with so many brokers holding a request, more would show nothing new */
    TURN_GAP = 15,         /* between tries, while another run's request is under way */
};

typedef struct Candidate {
    int32_t broker; /* NO_NODE for a source whose address is no broker's own */
    Address address;
    bool failed;
} Candidate;

typedef struct Turns {
    const AnyBrokerRequest *asks;
    size_t count, done;
    LIST(Candidate) candidates; /* the best first */
    Candidate *asked;
    int64_t sent_at;
    int64_t deadline; /* for sending; only silence counts against it, however many topics there are */
    int64_t epochs;
    const char *failure; /* of the last request */
    const char *path;

    bool zookeeper_asked;
    bool stuck; /* a broker answers other requests and not this one, and ZooKeeper does not vouch for it */
    const char *zookeeper_says;
} Turns;

bool zookeeper_is_used(Scan *scan)
{
    AddressList via = scan_any_brokers(scan);
    ApiVersions versions;
    FOR_EACH (const Address, address, via)
        if (client_versions(scan->client, *address, &versions) && !versions.kraft)
            return true;
    return scan->snapshot->mode != MODE_KRAFT;
}

/* Nothing can raise it without ZooKeeper. Unlike a digest, it takes no older metadata for a change. */
static int64_t sum_of_epochs(const Snapshot *snapshot)
{
    int64_t sum = 0;
    FOR_EACH (const Partition, partition, snapshot->partitions)
        sum += MAX_OF(partition->leader_epoch, 0) + INT64_C(1);
    return sum;
}

static int rank_of(Scan *scan, Address address)
{
    if (address_same(address, scan->collector->source))
        return 0;
    return node_is_doubtful(node_cache_get(&scan->collector->cache, address)) ? 2 : 1;
}

/* A bootstrap address may lead to any broker. It is for when the advertised ones cannot be reached. */
static void choose_candidates(Scan *scan, Turns *turns)
{
    Candidate source = {NO_NODE, scan->collector->source, false};
    bool placed = false;
    for (int rank = 0; rank <= 2; rank++) {
        FOR_EACH (const Broker, broker, scan->snapshot->brokers) {
            if (broker->state != BROKER_UP || rank_of(scan, broker_address(broker)) != rank)
                continue;
            placed |= rank == 0;
            if (!placed && (rank == 2 || turns->candidates.count == 1)) {
                LIST_ADD(&scan->arena, turns->candidates, source);
                placed = true;
            }
            LIST_ADD(&scan->arena, turns->candidates, (Candidate){broker->id, broker_address(broker), false});
        }
    }
    if (!placed)
        LIST_ADD(&scan->arena, turns->candidates, source);
}

static bool is_in_metadata(const Scan *scan, const Unanswered *request)
{
    return request->broker == NO_NODE || snapshot_lists(scan->snapshot, request->broker);
}

static bool is_awaited(const Unanswered *request)
{
    int64_t now = clock_wall();
    return now < request->due && now > request->sent_at - SECONDS(1);
}

/* A sign that ZooKeeper serves the cluster then holds for this broker too, if it is still listed. */
static bool outlasted_a_session(const Scan *scan, const Unanswered *request)
{
    return is_in_metadata(scan, request) && !is_awaited(request) &&
           llabs(clock_wall() - request->sent_at) >= SESSION_OVER;
}

static void forget(UnansweredFile *file, size_t index)
{
    file->requests.items[index] = file->requests.items[--file->requests.count];
}

static bool open_file(Scan *scan, Turns *turns, UnansweredFile *file, Error *error)
{
    if (!unanswered_open(file, &scan->arena, scan->collector->settings->state_dir, scan->snapshot->cluster_id,
                         error))
        return false;
    turns->path = file->path;
    for (size_t i = file->requests.count; i-- > 0;) {
        Unanswered *request = &file->requests.items[i];
        if (request->epochs == UNKNOWN)
            request->epochs = turns->epochs;
        if (turns->epochs > request->epochs && outlasted_a_session(scan, request))
            forget(file, i);
    }
    return true;
}

/* The first that holds no request, or NULL. Sets `busy` if another run may soon free one. */
static Candidate *first_free(Scan *scan, Turns *turns, const UnansweredFile *file, bool *busy)
{
    FOR_EACH (Candidate, candidate, turns->candidates) {
        size_t held = 0;
        bool taken = candidate->failed;
        FOR_EACH (const Unanswered, request, file->requests) {
            if (candidate->failed || !is_in_metadata(scan, request))
                continue;
            bool same = request->broker == candidate->broker || request->broker == NO_NODE ||
                        candidate->broker == NO_NODE;
            taken |= same;
            *busy |= same && is_awaited(request);
            held += !is_awaited(request);
        }
        if (!taken && (held < ENOUGH_HELD || candidate == turns->candidates.items))
            return candidate;
    }
    return NULL;
}

static int64_t short_deadline(const Scan *scan)
{
    return clock_monotonic() + MIN_OF(MAX_OF(scan->collector->settings->timeout / 4, 500), SECONDS(2));
}

/* A broker gives its own configs from memory, and refuses those of the others. */
static Call *ask_for_ensemble(Scan *scan, int32_t id)
{
    static const char *const keys[] = {ZOOKEEPER_CONNECT};
    Route route = {scan->collector->source, LANE_CONFIGS, short_deadline(scan)};
    if (id != NO_NODE)
        route.address = broker_address(snapshot_broker(scan->snapshot, id));
    LIST(Resource) selves = {0};
    FOR_EACH (const Broker, broker, scan->snapshot->brokers)
        if (id == NO_NODE || id == broker->id)
            LIST_ADD(&scan->arena, selves,
                     (Resource){RESOURCE_BROKER, arena_printf(&scan->arena, "%d", broker->id)});
    return describe_configs_start(scan->client, route,
                                  (DescribeConfigsAsk){selves.items, selves.count, keys, COUNT_OF(keys)});
}

/* ZooKeeper's address, from the brokers that hold these requests. Sets `alive` if one of them answers. */
static const char *find_ensemble(Scan *scan, const UnansweredFile *file, bool *alive)
{
    LIST(Call *) calls = {0};
    FOR_EACH (const Unanswered, request, file->requests)
        LIST_ADD(&scan->arena, calls, ask_for_ensemble(scan, request->broker));
    const char *ensemble = NULL;
    FOR_EACH (Call *, call, calls) {
        DescribeConfigsReply reply;
        Fault fault;
        *alive |= describe_configs_finish(*call, &scan->arena, &reply, &fault);
        FOR_EACH (const ResourceConfig, config, reply) {
            const ConfigEntry *entry = resource_config_find(config, ZOOKEEPER_CONNECT);
            ensemble = entry && entry->value ? entry->value : ensemble;
        }
    }
    return ensemble;
}

static bool is_abandoned(const Scan *scan, const Unanswered *request)
{
    return is_in_metadata(scan, request) && !is_awaited(request);
}

/* That ZooKeeper answers here does not show that the brokers reach it. Its list of them does. */
static void weigh_answer(Scan *scan, Turns *turns, IdList registered)
{
    UnansweredFile file;
    if (!open_file(scan, turns, &file, NULL))
        return;
    size_t missing = 0;
    bool timed_out = false;
    for (size_t i = file.requests.count; i-- > 0;) {
        Unanswered *request = &file.requests.items[i];
        if (!is_abandoned(scan, request))
            continue;
        if (request->broker == NO_NODE ? !registered.count : !ids_contain(registered, request->broker)) {
            request->seen_missing = true;
            timed_out |= request->timed_out;
            missing++;
        } else if (request->seen_missing || outlasted_a_session(scan, request)) {
            forget(&file, i);
        }
    }
    /* Many hosts cannot reach ZooKeeper, and one run may have been stopped just before its answer came. */
    turns->stuck = timed_out || missing > 1;
    unanswered_close(&file, NULL);
}

/* Blocks briefly. `file` is closed. */
static void ask_zookeeper(Scan *scan, Turns *turns, UnansweredFile *file)
{
    turns->zookeeper_asked = true;
    for (size_t i = file->requests.count; i-- > 0;)
        if (!is_abandoned(scan, &file->requests.items[i]))
            forget(file, i);
    bool alive = false;
    const char *ensemble = find_ensemble(scan, file, &alive);
    if (!alive)
        return;
    IdList registered = {0};
    Fault fault;
    if (!ensemble)
        turns->zookeeper_says = "ZooKeeper's address could not be read";
    else if (zookeeper_brokers(ensemble, &scan->collector->settings->address_map, short_deadline(scan),
                               &scan->arena, &registered, &fault))
        turns->zookeeper_says = arena_printf(&scan->arena, "ZooKeeper answers from here, and lists %s",
                                             fmt_counted((int64_t)registered.count, "broker").text);
    else
        turns->zookeeper_says =
            arena_printf(&scan->arena, "ZooKeeper at %s, tried from here: %s", ensemble, fault.message);
    weigh_answer(scan, turns, registered);
}

static void give_up(Scan *scan, const Turns *turns, bool busy)
{
    Part part = turns->asks->part;
    if (turns->zookeeper_says)
        scan_failed(scan, part,
                    "a request for topic configs was not answered, and each further one could hold another "
                    "I/O thread of a broker. %s. kmedic asks again once ZooKeeper answers or the metadata "
                    "changes; if you know that ZooKeeper works, delete %s",
                    turns->zookeeper_says, turns->path);
    else if (turns->failure)
        scan_failed(scan, part, "%s", turns->failure);
    else if (busy)
        scan_failed(scan, part, "the brokers have not yet answered another kmedic's request for the configs");
    else
        scan_failed(scan, part, "the brokers did not give the configs in time");
    if (turns->stuck && !turns->done)
        metadata_lose_zookeeper(scan->snapshot);
}

static void take_turn(Scan *scan, Turns *turns);

static void on_turn(Scan *scan, PendingCall *pending)
{
    take_turn(scan, pending->context);
}

static void turn_after(Scan *scan, Turns *turns, int64_t pause)
{
    scan_await(scan, (PendingCall){turns->asks->part, on_turn, turns, .due = clock_monotonic() + pause,
                                   .awaited = true});
}

static void note_end(Scan *scan, Turns *turns, bool answered, bool read, const Fault *fault)
{
    UnansweredFile file;
    if (!open_file(scan, turns, &file, NULL))
        return;
    for (size_t i = file.requests.count; i-- > 0;) {
        Unanswered *request = &file.requests.items[i];
        bool ours = request->broker == turns->asked->broker && request->sent_at == turns->sent_at;
        if (ours ? answered || !fault->sent : read && outlasted_a_session(scan, request)) {
            forget(&file, i);
        } else if (ours) {
            request->due = request->sent_at;
            request->timed_out = fault->kind == FAULT_TIMEOUT;
        }
    }
    unanswered_close(&file, NULL);
}

static void on_reply(Scan *scan, PendingCall *pending)
{
    Turns *turns = pending->context;
    const AnyBrokerRequest *ask = &turns->asks[turns->done];
    Fault fault = {0};
    bool answered = call_answered(pending->call), read = ask->finish(scan, pending, ask->context, &fault);
    /* A topic that is refused is not looked up in ZooKeeper, so that answer says nothing of it. */
    note_end(scan, turns, answered, read && !scan->snapshot->parts[ask->part].error, &fault);
    turns->done += read;
    if (read)
        turns->deadline = MAX_OF(turns->deadline, clock_monotonic() + LEAST_PATIENCE);
    turns->asked->failed = !read;
    turns->failure = read ? NULL : scan_why(scan, pending->address, &fault);
    if (fault.kind == FAULT_CANCELLED)
        give_up(scan, turns, false);
    else if (turns->done < turns->count)
        take_turn(scan, turns);
}

static void send_request(Scan *scan, Turns *turns, int64_t patience)
{
    const AnyBrokerRequest *ask = &turns->asks[turns->done];
    Route route = scan_route(scan, turns->asked->address, LANE_ONCE);
    if (route.deadline == scan->deadline) /* else the node is known to be silent */
        route.deadline = clock_monotonic() + patience;
    Call *call = ask->start(scan, route, ask->context);
    scan_await(scan, (PendingCall){ask->part, on_reply, turns, route.address, .call = call});
}

static void take_turn(Scan *scan, Turns *turns)
{
    int64_t patience = MIN_OF(MAX_OF(scan->collector->settings->timeout / 2, LEAST_PATIENCE), SESSION_OVER);
    bool in_time = clock_monotonic() < turns->deadline, busy = false;
    UnansweredFile file;
    Error error;
    bool kept = open_file(scan, turns, &file, &error);
    turns->asked = kept ? first_free(scan, turns, &file, &busy) : NULL;
    if (turns->asked && in_time) {
        turns->sent_at = clock_wall();
        LIST_ADD(&scan->arena, file.requests,
                 (Unanswered){turns->asked->broker, turns->sent_at, turns->sent_at + patience + SECONDS(1),
                              .epochs = turns->epochs});
    }
    if (!kept || !unanswered_close(&file, &error)) {
        scan_failed(scan, turns->asks->part,
                    "not asked, since a request that can wait for ZooKeeper must first be written down: %s",
                    error.message);
    } else if (turns->asked && in_time) {
        send_request(scan, turns, patience);
    } else if (busy && in_time) {
        turn_after(scan, turns, TURN_GAP);
    } else if (!turns->zookeeper_asked) {
        ask_zookeeper(scan, turns, &file);
        turn_after(scan, turns, 0);
    } else {
        give_up(scan, turns, busy);
    }
}

void zookeeper_ask_any(Scan *scan, const AnyBrokerRequest *asks, size_t count)
{
    Turns *turns = ARENA_NEW(&scan->arena, Turns);
    *turns = (Turns){.asks = asks,
                     .count = count,
                     .deadline = scan->deadline,
                     .epochs = scan->some_topics ? UNKNOWN : sum_of_epochs(scan->snapshot)};
    choose_candidates(scan, turns);
    if (count)
        turn_after(scan, turns, 0); /* so that the scan's other calls start first */
}
