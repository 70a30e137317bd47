#include "kafka/api_versions.h"

#include "kafka/request.h"

enum {
    TAG_FINALIZED_FEATURES = 2,
    TAG_MIGRATION_READY = 3,
};

Request api_versions_request(void)
{
    Request request = {.name = "ApiVersions", .key = API_VERSIONS, .oldest = 3, .newest = 3};
    Buf *out = &request.bodies[0];
    write_string(out, "kmedic");
    write_string(out, KMEDIC_VERSION);
    write_tags(out);
    return request;
}

Call *api_versions_start(Client *client, Route route)
{
    return call_start(client, route, api_versions_request());
}

static void read_keys(WireReader *in, ApiVersions *found)
{
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        int16_t key = read_i16(in);
        int16_t oldest = read_i16(in);
        int16_t newest = read_i16(in);
        if (key < 0 || key >= API_KEY_LIMIT)
            continue;
        found->keys[key].served = true;
        found->keys[key].oldest = oldest;
        found->keys[key].newest = newest;
    }
    found->kraft = found->keys[API_DESCRIBE_QUORUM].served;
    found->controller = !found->keys[API_METADATA].served;
}

static void read_features(WireReader *in, ApiVersions *found)
{
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        WireReader name = *in;
        bool is_metadata = read_string_is(in, "metadata.version");
        int16_t level = read_i16(in);
        read_i16(in); /* the lowest level */
        if (is_metadata)
            found->metadata_version = level;
        else if (read_string_is(&name, "eligible.leader.replicas.version"))
            found->elr = level > 0;
    }
}

bool api_versions_decode(Payload payload, ApiVersions *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, NULL), *in = &reader;
    ApiVersions found = {.metadata_version = UNKNOWN};
    in->code = read_i16(in);
    if (in->code == KAFKA_UNSUPPORTED_VERSION) { /* the rest is in an older layout */
        *reply = (ApiVersions){0};
        return fault_refused(fault, in->code, "kmedic needs Kafka 3.0 or later");
    }
    read_keys(in, &found);
    read_i32(in); /* throttle time */
    WireReader tags = *in;
    WireReader migration = read_tags_keeping(&tags, TAG_MIGRATION_READY);
    found.migrating = reader_left(&migration) && read_bool(&migration);
    WireReader features = read_tags_keeping(in, TAG_FINALIZED_FEATURES);
    if (reader_left(&features))
        read_features(&features, &found);
    in->failed |= features.failed;
    bool sound = reader_conclude(in, fault);
    *reply = sound ? found : (ApiVersions){0};
    return sound;
}

bool api_versions_finish(Call *call, ApiVersions *reply, Fault *fault)
{
    Payload payload;
    *reply = (ApiVersions){0};
    return call_end(call, call_await(call, &payload, fault) && api_versions_decode(payload, reply, fault));
}
