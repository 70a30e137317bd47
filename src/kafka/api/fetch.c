#include "kafka/api/fetch.h"

#include "kafka/request.h"

enum {
    BY_NAME = 12, /* the versions that name a topic, and that give its id */
    BY_ID = 13,
    TAG_DIVERGING_EPOCH = 0,
    TAG_CURRENT_LEADER = 1,
};

static void write_opening(Buf *out)
{
    write_i32(out, -1); /* a consumer: a replica's id here would move the ISR */
    write_i32(out, 0);  /* max wait */
    write_i32(out, 0);  /* min bytes */
    write_i32(out, 1);  /* max bytes */
    write_i8(out, 0);   /* read uncommitted */
    write_i32(out, 0);  /* no session... */
    write_i32(out, -1); /* ...and none is to be made */
}

typedef struct Position {
    int32_t partition, leader_epoch;
    int64_t offset;
    int32_t last_epoch;
} Position;

static void write_position(Buf *out, Position position)
{
    write_i32(out, position.partition);
    write_i32(out, position.leader_epoch);
    write_i64(out, position.offset);
    write_i32(out, position.last_epoch);
    write_i64(out, -1); /* log start */
    write_i32(out, 1);  /* max bytes */
    write_tags(out);
}

static void write_closing(Buf *out)
{
    write_count(out, 0);   /* forgotten topics */
    write_string(out, ""); /* rack */
    write_tags(out);
}

static void read_opening(WireReader *in)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    read_i32(in); /* session */
}

/* Reads a partition up to its tagged fields. */
static EpochAnswer read_partition(WireReader *in)
{
    EpochAnswer answer = {.partition = read_i32(in), .epoch = UNKNOWN, .epoch_end = UNKNOWN};
    answer.code = read_i16(in);
    answer.high_watermark = read_quantity(in);
    read_i64(in); /* last stable offset */
    answer.log_start = read_quantity(in);
    for (size_t aborted = read_count(in); read_more(in, &aborted); read_tags(in))
        read_skip(in, 8 + 8);
    read_i32(in);        /* preferred read replica */
    read_skip_bytes(in); /* records */
    return answer;
}

/* To claim a record past the log's end makes the replica say where the two logs part. */
static void write_question(Buf *out, const void *item, const void *context)
{
    (void)context;
    const EpochQuestion *question = item;
    write_position(out, (Position){.partition = question->partition,
                                   .leader_epoch = -1,
                                   .offset = MIN_OF(question->log_end, INT64_MAX - 1) + 1,
                                   .last_epoch = question->epoch});
}

Call *epoch_probe_start(Client *client, Route route, const EpochQuestion *questions, size_t count)
{
    Request request = {.name = "Fetch", .key = API_FETCH, .oldest = BY_NAME, .newest = BY_NAME};
    Buf *out = &request.bodies[0];
    write_opening(out);
    write_by_topic(out, questions, count, sizeof *questions, write_question, NULL);
    write_closing(out);
    return call_start(client, route, request);
}

static void read_reply(WireReader *in, EpochProbeReply *reply)
{
    read_opening(in);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        const char *topic = read_string(in);
        for (size_t partitions = read_count(in); read_more(in, &partitions);) {
            EpochAnswer answer = read_partition(in);
            answer.topic = topic;
            WireReader diverging = read_tags_keeping(in, TAG_DIVERGING_EPOCH);
            if (reader_left(&diverging)) {
                answer.epoch = read_i32(&diverging);
                answer.epoch_end = read_quantity(&diverging);
                in->failed |= diverging.failed;
            }
            LIST_ADD(in->arena, *reply, answer);
        }
    }
}

DEFINE_DECODE_AND_FINISH(epoch_probe, EpochProbeReply, read_reply)

/* A fetch from epoch 0 is turned away before it touches any state, with the node's own epoch and leader.
 * Kafka 3.0 knows the metadata log by name, and later versions only by id. */
Call *voter_probe_start(Client *client, Route route)
{
    Request request = {.name = "Fetch", .key = API_FETCH, .oldest = BY_NAME, .newest = BY_ID};
    for (int version = BY_NAME; version <= BY_ID; version++) {
        Buf *out = &request.bodies[version - BY_NAME];
        write_opening(out);
        write_count(out, 1);
        if (version == BY_NAME)
            write_string(out, METADATA_LOG);
        else
            write_uuid(out, (Uuid){.bytes[15] = 1});
        write_count(out, 1);
        write_position(out, (Position){0});
        write_tags(out);
        write_closing(out);
    }
    return call_start(client, route, request);
}

bool voter_probe_decode(Payload payload, VoterProbeReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, NULL), *in = &reader;
    VoterProbeReply found = {.epoch = UNKNOWN};
    int partition_code = KAFKA_OK;
    read_opening(in);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        if (payload.version == BY_NAME)
            read_skip_bytes(in);
        else
            read_uuid(in);
        for (size_t partitions = read_count(in); read_more(in, &partitions);) {
            partition_code = read_partition(in).code;
            WireReader leader = read_tags_keeping(in, TAG_CURRENT_LEADER);
            if (reader_left(&leader)) {
                found.leader = read_i32(&leader);
                found.epoch = read_i32(&leader);
                in->failed |= leader.failed;
            }
        }
    }
    read_tags(in);
    if (in->code == KAFKA_OK && found.epoch < 0) {
        in->code = partition_code;
        in->failed |= in->code == KAFKA_OK;
    }
    bool sound = reader_conclude(in, fault);
    *reply = sound ? found : (VoterProbeReply){0};
    return sound;
}

bool voter_probe_finish(Call *call, VoterProbeReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (VoterProbeReply){0};
    return call_end(call, call_await(call, &payload, fault) && voter_probe_decode(payload, reply, fault));
}
