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
    const Errand *errands;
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

bool zookeeper_is_used(Look *look)
{
    AddressList via = errand_brokers(look);
    ApiVersions versions;
    FOR_EACH (const Address, address, via)
        if (client_versions(look->client, *address, &versions) && !versions.kraft)
            return true;
    return look->snapshot->mode != MODE_KRAFT;
}

/* Nothing can raise it without ZooKeeper. Unlike a digest, it takes no older view for a change. */
static int64_t sum_of_epochs(const Snapshot *snapshot)
{
    int64_t sum = 0;
    FOR_EACH (const Partition, partition, snapshot->partitions)
        sum += MAX_OF(partition->leader_epoch, 0) + INT64_C(1);
    return sum;
}

static int rank_of(Look *look, Address address)
{
    if (address_same(address, look->observer->source))
        return 0;
    return contact_is_doubtful(contacts_get(&look->observer->contacts, address)) ? 2 : 1;
}

/* A bootstrap address may lead to any broker. It is for when the advertised ones cannot be reached. */
static void choose_candidates(Look *look, Turns *turns)
{
    Candidate source = {NO_NODE, look->observer->source, false};
    bool placed = false;
    for (int rank = 0; rank <= 2; rank++) {
        FOR_EACH (const Broker, broker, look->snapshot->brokers) {
            if (broker->state != BROKER_UP || rank_of(look, broker_address(broker)) != rank)
                continue;
            placed |= rank == 0;
            if (!placed && (rank == 2 || turns->candidates.count == 1)) {
                LIST_ADD(&look->arena, turns->candidates, source);
                placed = true;
            }
            LIST_ADD(&look->arena, turns->candidates, (Candidate){broker->id, broker_address(broker), false});
        }
    }
    if (!placed)
        LIST_ADD(&look->arena, turns->candidates, source);
}

static bool is_in_view(const Look *look, const Unanswered *request)
{
    return request->broker == NO_NODE || snapshot_lists(look->snapshot, request->broker);
}

static bool is_awaited(const Unanswered *request)
{
    int64_t now = clock_wall();
    return now < request->due && now > request->sent_at - SECONDS(1);
}

/* A sign that ZooKeeper serves the cluster then holds for this broker too, if it is still listed. */
static bool outlasted_a_session(const Look *look, const Unanswered *request)
{
    return is_in_view(look, request) && !is_awaited(request) &&
           llabs(clock_wall() - request->sent_at) >= SESSION_OVER;
}

static void forget(UnansweredFile *file, size_t index)
{
    file->requests.items[index] = file->requests.items[--file->requests.count];
}

static bool open_file(Look *look, Turns *turns, UnansweredFile *file, Error *error)
{
    if (!unanswered_open(file, &look->arena, look->observer->settings->state_dir, look->snapshot->cluster_id,
                         error))
        return false;
    turns->path = file->path;
    for (size_t i = file->requests.count; i-- > 0;) {
        Unanswered *request = &file->requests.items[i];
        if (request->epochs == UNKNOWN)
            request->epochs = turns->epochs;
        if (turns->epochs > request->epochs && outlasted_a_session(look, request))
            forget(file, i);
    }
    return true;
}

/* The first that holds no request, or NULL. Sets `busy` if another run may soon free one. */
static Candidate *first_free(Look *look, Turns *turns, const UnansweredFile *file, bool *busy)
{
    FOR_EACH (Candidate, candidate, turns->candidates) {
        size_t held = 0;
        bool taken = candidate->failed;
        FOR_EACH (const Unanswered, request, file->requests) {
            if (candidate->failed || !is_in_view(look, request))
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

static int64_t short_deadline(const Look *look)
{
    return clock_monotonic() + MIN_OF(MAX_OF(look->observer->settings->timeout / 4, 500), SECONDS(2));
}

/* A broker gives its own configs from memory, and refuses those of the others. */
static Call *ask_for_ensemble(Look *look, int32_t id)
{
    static const char *const keys[] = {ZOOKEEPER_CONNECT};
    Route route = {look->observer->source, LANE_CONFIGS, short_deadline(look)};
    if (id != NO_NODE)
        route.address = broker_address(snapshot_broker(look->snapshot, id));
    LIST(Resource) selves = {0};
    FOR_EACH (const Broker, broker, look->snapshot->brokers)
        if (id == NO_NODE || id == broker->id)
            LIST_ADD(&look->arena, selves,
                     (Resource){RESOURCE_BROKER, arena_printf(&look->arena, "%d", broker->id)});
    return describe_configs_start(look->client, route,
                                  (DescribeConfigsAsk){selves.items, selves.count, keys, COUNT_OF(keys)});
}

/* ZooKeeper's address, from the brokers that hold these requests. Sets `alive` if one of them answers. */
static const char *find_ensemble(Look *look, const UnansweredFile *file, bool *alive)
{
    LIST(Call *) calls = {0};
    FOR_EACH (const Unanswered, request, file->requests)
        LIST_ADD(&look->arena, calls, ask_for_ensemble(look, request->broker));
    const char *ensemble = NULL;
    FOR_EACH (Call *, call, calls) {
        DescribeConfigsReply reply;
        Fault fault;
        *alive |= describe_configs_finish(*call, &look->arena, &reply, &fault);
        FOR_EACH (const ResourceConfig, config, reply) {
            const ConfigEntry *entry = resource_config_find(config, ZOOKEEPER_CONNECT);
            ensemble = entry && entry->value ? entry->value : ensemble;
        }
    }
    return ensemble;
}

static bool is_abandoned(const Look *look, const Unanswered *request)
{
    return is_in_view(look, request) && !is_awaited(request);
}

/* That ZooKeeper answers here does not show that the brokers reach it. Its list of them does. */
static void weigh_answer(Look *look, Turns *turns, IdList registered)
{
    UnansweredFile file;
    if (!open_file(look, turns, &file, NULL))
        return;
    size_t missing = 0;
    bool timed_out = false;
    for (size_t i = file.requests.count; i-- > 0;) {
        Unanswered *request = &file.requests.items[i];
        if (!is_abandoned(look, request))
            continue;
        if (request->broker == NO_NODE ? !registered.count : !ids_contain(registered, request->broker)) {
            request->seen_missing = true;
            timed_out |= request->timed_out;
            missing++;
        } else if (request->seen_missing || outlasted_a_session(look, request)) {
            forget(&file, i);
        }
    }
    /* Many hosts cannot reach ZooKeeper, and one run may have been stopped just before its answer came. */
    turns->stuck = timed_out || missing > 1;
    unanswered_close(&file, NULL);
}

/* Blocks briefly. `file` is closed. */
static void ask_zookeeper(Look *look, Turns *turns, UnansweredFile *file)
{
    turns->zookeeper_asked = true;
    for (size_t i = file->requests.count; i-- > 0;)
        if (!is_abandoned(look, &file->requests.items[i]))
            forget(file, i);
    bool alive = false;
    const char *ensemble = find_ensemble(look, file, &alive);
    if (!alive)
        return;
    IdList registered = {0};
    Fault fault;
    if (!ensemble)
        turns->zookeeper_says = "ZooKeeper's address could not be read";
    else if (zookeeper_brokers(ensemble, &look->observer->settings->address_map, short_deadline(look),
                               &look->arena, &registered, &fault))
        turns->zookeeper_says = arena_printf(&look->arena, "ZooKeeper answers from here, and lists %s",
                                             fmt_counted((int64_t)registered.count, "broker").text);
    else
        turns->zookeeper_says =
            arena_printf(&look->arena, "ZooKeeper at %s, tried from here: %s", ensemble, fault.message);
    weigh_answer(look, turns, registered);
}

static void give_up(Look *look, const Turns *turns, bool busy)
{
    Part part = turns->errands->part;
    if (turns->zookeeper_says)
        look_failed(look, part,
                    "a request for topic configs was not answered, and each further one could hold another "
                    "I/O thread of a broker. %s. kmedic asks again once ZooKeeper answers or the metadata "
                    "changes; if you know that ZooKeeper works, delete %s",
                    turns->zookeeper_says, turns->path);
    else if (turns->failure)
        look_failed(look, part, "%s", turns->failure);
    else if (busy)
        look_failed(look, part, "the brokers have not yet answered another kmedic's request for them");
    else
        look_failed(look, part, "the brokers did not give them in time");
    if (turns->stuck && !turns->done)
        view_lose_zookeeper(look->snapshot);
}

static void take_turn(Look *look, Turns *turns);

static void on_turn(Look *look, Task *task)
{
    take_turn(look, task->context);
}

static void turn_after(Look *look, Turns *turns, int64_t pause)
{
    look_await(look, (Task){turns->errands->part, on_turn, turns, .due = clock_monotonic() + pause,
                            .awaited = true});
}

static void note_end(Look *look, Turns *turns, bool answered, bool read, const Fault *fault)
{
    UnansweredFile file;
    if (!open_file(look, turns, &file, NULL))
        return;
    for (size_t i = file.requests.count; i-- > 0;) {
        Unanswered *request = &file.requests.items[i];
        bool ours = request->broker == turns->asked->broker && request->sent_at == turns->sent_at;
        if (ours ? answered || !fault->sent : read && outlasted_a_session(look, request)) {
            forget(&file, i);
        } else if (ours) {
            request->due = request->sent_at;
            request->timed_out = fault->kind == FAULT_TIMEOUT;
        }
    }
    unanswered_close(&file, NULL);
}

static void on_reply(Look *look, Task *task)
{
    Turns *turns = task->context;
    const Errand *errand = &turns->errands[turns->done];
    Fault fault = {0};
    bool answered = call_answered(task->call), read = errand->finish(look, task, errand->context, &fault);
    /* A topic that is refused is not looked up in ZooKeeper, so that answer says nothing of it. */
    note_end(look, turns, answered, read && !look->snapshot->parts[errand->part].error, &fault);
    turns->done += read;
    if (read)
        turns->deadline = MAX_OF(turns->deadline, clock_monotonic() + LEAST_PATIENCE);
    turns->asked->failed = !read;
    turns->failure = read ? NULL : look_why(look, task->address, &fault);
    if (fault.kind == FAULT_CANCELLED)
        give_up(look, turns, false);
    else if (turns->done < turns->count)
        take_turn(look, turns);
}

static void send_request(Look *look, Turns *turns, int64_t patience)
{
    const Errand *errand = &turns->errands[turns->done];
    Route route = look_route(look, turns->asked->address, LANE_ONCE);
    if (route.deadline == look->deadline) /* else the node is known to be silent */
        route.deadline = clock_monotonic() + patience;
    Call *call = errand->start(look, route, errand->context);
    look_await(look, (Task){errand->part, on_reply, turns, route.address, .call = call});
}

static void take_turn(Look *look, Turns *turns)
{
    int64_t patience = MIN_OF(MAX_OF(look->observer->settings->timeout / 2, LEAST_PATIENCE), SESSION_OVER);
    bool in_time = clock_monotonic() < turns->deadline, busy = false;
    UnansweredFile file;
    Error error;
    bool kept = open_file(look, turns, &file, &error);
    turns->asked = kept ? first_free(look, turns, &file, &busy) : NULL;
    if (turns->asked && in_time) {
        turns->sent_at = clock_wall();
        LIST_ADD(&look->arena, file.requests,
                 (Unanswered){turns->asked->broker, turns->sent_at, turns->sent_at + patience + SECONDS(1),
                              .epochs = turns->epochs});
    }
    if (!kept || !unanswered_close(&file, &error)) {
        look_failed(look, turns->errands->part,
                    "not asked, since a request that can wait for ZooKeeper must first be written down: %s",
                    error.message);
    } else if (turns->asked && in_time) {
        send_request(look, turns, patience);
    } else if (busy && in_time) {
        turn_after(look, turns, TURN_GAP);
    } else if (!turns->zookeeper_asked) {
        ask_zookeeper(look, turns, &file);
        turn_after(look, turns, 0);
    } else {
        give_up(look, turns, busy);
    }
}

void zookeeper_run_errands(Look *look, const Errand *errands, size_t count)
{
    Turns *turns = ARENA_NEW(&look->arena, Turns);
    *turns = (Turns){.errands = errands,
                     .count = count,
                     .deadline = look->deadline,
                     .epochs = look->some_topics ? UNKNOWN : sum_of_epochs(look->snapshot)};
    choose_candidates(look, turns);
    if (count)
        turn_after(look, turns, 0); /* so that the look's other calls start first */
}
