#include "unit.h"

#include "base/format.h"
#include "base/json_read.h"
#include "base/json_write.h"
#include "model/health.h"
#include "sources/recording/patch.h"
#include "sources/recording/player.h"
#include "sources/recording/recorder.h"
#include "support/fixture.h"

#include <stdlib.h>

#define WHOLE "brokers 1,2,3; topic orders min=2; p 0 replicas=1,2,3; p 1 replicas=2,3,1"
#define LOST                                                                                                 \
    "brokers 2,3; topic orders min=2; p 0 replicas=1,2,3 isr= last=1; copy 2 end=7; p 1 replicas=2,3,1 "     \
    "isr=2,3"
#define BEGINNING 1700000000000

static Arena arena;

/* Writes a random value, in which a key always holds the same kind. */
static void put_random(JsonWriter *json, const char *key, int depth, unsigned *seed)
{
    static const char *const keys[] = {"a", "b", "c\"", "d:,"}, *const texts[] = {"", "x\\", "]},\"", NULL};
    if (depth == 0) {
        json_put_string(json, key, texts[rand_r(seed) % 4]);
    } else if (depth % 2) {
        json_begin_array(json, key);
        for (int i = rand_r(seed) % (depth == 1 ? 14 : 4); i > 0; i--)
            put_random(json, NULL, depth - 1, seed);
        json_end_array(json);
    } else {
        json_begin_object(json, key);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (rand_r(seed) % 3)
                put_random(json, keys[i], depth - 1, seed);
        json_end_object(json);
    }
}

static cJSON *tree_of(const Buf *text)
{
    cJSON *tree = json_parse(text->data, text->length, "test", NULL);
    assert_non_null(tree);
    return tree;
}

TEST(a_patch_turns_any_object_into_any_other)
{
    for (unsigned round = 0; round < 2000; round++) {
        JsonWriter before = {0}, after = {0};
        unsigned seed = round;
        put_random(&before, NULL, 4, &seed);
        put_random(&after, NULL, 4, &seed);
        Buf text = {0};
        patch_write(&text, &before.out, &after.out);
        cJSON *tree = tree_of(&before.out), *patch = tree_of(&text), *wanted = tree_of(&after.out);
        assert_true(patch_apply(tree, patch));
        assert_true(cJSON_Compare(tree, wanted, true));
        cJSON_Delete(tree);
        cJSON_Delete(patch);
        cJSON_Delete(wanted);
        buf_free(&text);
        buf_free(&before.out);
        buf_free(&after.out);
    }
}

/* One frame a second. NULL is a second of silence. Each frame has a timeline line more if `told`. */
static Buf record(const char *const *fixtures, size_t count, bool told)
{
    Recorder recorder = {0};
    TimelineLines lines = {0};
    Snapshot *snapshot = NULL;
    Buf out = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t at = BEGINNING + 1000 * (int64_t)i;
        if (fixtures[i]) {
            snapshot_release(snapshot);
            snapshot = fixture(fixtures[i]);
            snapshot->at = at;
        }
        if (told)
            LIST_ADD(&arena, lines, (TimelineLine){at, ENTRY_NOTE, .text = "a \"note\"", .serial = i + 1});
        recorder_add(&recorder, &out, snapshot, fixtures[i] ? 0 : at, "no broker answers", &lines);
    }
    snapshot_release(snapshot);
    recorder_free(&recorder);
    return out;
}

static Recording *open_story(bool told)
{
    static const char *const messages[] = {WHOLE, WHOLE, WHOLE, LOST, LOST, NULL, WHOLE};
    Buf text = record(messages, COUNT_OF(messages), told);
    Recording *recording = recording_open(&text, "f", NULL);
    assert_non_null(recording);
    return recording;
}

TEST(every_frame_comes_back_in_any_order)
{
    const char *messages[300];
    unsigned seed = 1;
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        messages[i] = rand_r(&seed) % 2 ? WHOLE : LOST;
    Buf text = record(messages, COUNT_OF(messages), false);
    assert_non_null(strstr(strstr(text.data, "\n{\"changes\""), "\n{\"at\""));
    Recording *recording = recording_open(&text, "f", NULL);
    for (size_t round = 0; round < COUNT_OF(messages); round++) {
        size_t frame = (size_t)rand_r(&seed) % COUNT_OF(messages);
        Snapshot *read = recording_frame(recording, frame, NULL), *wanted = fixture(messages[frame]);
        wanted->at = BEGINNING + 1000 * (int64_t)frame;
        Buf a = {0}, b = {0};
        recording_of(&a, read);
        recording_of(&b, wanted);
        assert_string_equal(a.data, b.data);
        buf_free(&a);
        buf_free(&b);
        snapshot_release(read);
        snapshot_release(wanted);
    }
    recording_close(recording);
}

static Snapshot *large_cluster(bool with_news)
{
    static const int32_t ids[] = {1, 2, 3};
    Snapshot *snapshot = fixture("brokers 1,2,3");
    for (int topic = !with_news; topic < 200; topic++) {
        snapshot_add_topic(snapshot, arena_printf(&arena, "t%03d", topic), (Uuid){0});
        for (int index = 0; index < (topic ? 100 : 1); index++)
            snapshot_add_partition(snapshot, index, 1, (IdList){ids, 3},
                                   (IdList){ids, with_news && topic == 150 && index == 50 ? 2 : 3});
    }
    snapshot_index(snapshot, BROKER_DOWN);
    return snapshot;
}

TEST(a_frame_costs_only_what_changed)
{
    Recorder recorder = {0};
    for (int frame = 0; frame < 3; frame++) {
        Snapshot *snapshot = large_cluster(frame == 1);
        Buf out = {0};
        recorder_add(&recorder, &out, snapshot, 0, NULL, &(TimelineLines){0});
        assert_in_range(out.length, frame ? 1 : 400000, frame ? 400 : 800000);
        buf_free(&out);
        snapshot_release(snapshot);
    }
    recorder_free(&recorder);
}

TEST(silence_and_the_timeline_belong_to_their_frames)
{
    Recording *recording = open_story(true);
    assert_int_equal(recording_timeline(recording, 0).count, 1);
    assert_int_equal(recording_timeline(recording, 4).count, 5);
    assert_string_equal(recording_timeline(recording, 4).items[4].text, "a \"note\"");
    assert_int_equal(recording_timeline(recording, 4).items[4].type, ENTRY_NOTE);
    for (size_t frame = 4; frame <= 6; frame++) {
        Snapshot *snapshot = recording_frame(recording, frame, NULL);
        assert_int_equal(snapshot_knows(snapshot, PART_PARTITIONS), frame != 5);
        assert_int_equal(recording_moment(recording, frame)->silent_since != 0, frame == 5);
        snapshot_release(snapshot);
    }
    recording_close(recording);
}

static size_t shown_at(Player *player, int64_t now)
{
    snapshot_release(player_advance(player, now));
    return player->frame;
}

TEST(the_player_steps_seeks_and_stops_at_the_end)
{
    Player player = {.recording = open_story(false)};
    player_step(&player, -1);
    assert_int_equal(shown_at(&player, 0), 0);
    assert_true(player_seek_change(&player, 1));
    assert_int_equal(shown_at(&player, 0), 3);
    assert_true(player_seek_change(&player, 1));
    assert_int_equal(shown_at(&player, 0), 5);

    player_toggle(&player, 0);
    assert_int_equal(shown_at(&player, PLAYER_PACE - 1), 5);
    assert_int_equal(shown_at(&player, PLAYER_PACE), 6);
    assert_false(player.playing);
    assert_false(player_seek_change(&player, 1));
    player_toggle(&player, 0);
    assert_int_equal(shown_at(&player, 0), 0);
    recording_close(player.recording);
}

TEST(a_frame_is_found_by_number_or_time)
{
    Recording *recording = open_story(false);
    size_t frame;
    assert_true(recording_find(recording, "2", &frame, NULL));
    assert_int_equal(frame, 1);
    assert_true(recording_find(recording, fmt_time(BEGINNING + 3000).text, &frame, NULL));
    assert_int_equal(frame, 3);
    assert_true(recording_find(recording, "2023-11-14T22:13:24Z", &frame, NULL));
    assert_int_equal(frame, 4);
    assert_true(recording_find(recording, "2023-11-14T22:13", &frame, NULL));
    assert_int_equal(frame, 0);
    static const char *const wrong[] = {"0", "8", "-1", "x", "", "99:99", "2023-11-14T22:13:2"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Error error;
        assert_false(recording_find(recording, wrong[i], &frame, &error));
        assert_contains(error.message, "frames 1 to 7");
    }
    recording_close(recording);
}

#define HEADER "{\"format\":2,\"kind\":\"kmedic recording\"}\n"
#define MOMENT "{\"moment\":{\"at\":5}}\n"
#define START HEADER MOMENT "{\"at\":5,\"mode\":\"kraft\",\"topics\":[],\"gaps\":[\"a\"]}\n" MOMENT

TEST(damage_is_named_with_its_line)
{
    static const char *const cases[][2] = {
        {HEADER MOMENT "{\"changes\":{}}\n", "f:3: there are changes, and no whole frame"},
        {HEADER "{\"moment\":{}}\n", "f:2: a moment lacks"},
        {START MOMENT, "f:5: the frame before this moment is missing"},
        {START "{\"changes\":7}\n", "f:5: these changes do not fit"},
        {START "{\"changes\":{\"gaps\":{\"1\":\"b\"}}}\n", "f:5: these changes do not fit"},
        {START "{\"changes\":{\"gaps\":{\"+0\":1}}}\n", "f:5: these changes do not fit"},
        {START "{\"changes\":{\"gaps\":{\"0\":\"b\",\"-0\":null}}}\n", "f:5: these changes do not fit"},
        {START "{\"changes\":{\"gaps\":{\"\":1}}}\n", "f:5: these changes do not fit"},
        {START "{\"changes\":{\"at\":null}}\n", "f:5: it is not a frame"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_null(recording_parse(cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(a_recording_cut_anywhere_keeps_its_whole_frames)
{
    static const char *const messages[] = {WHOLE, LOST, WHOLE};
    Buf text = record(messages, COUNT_OF(messages), true);
    size_t frames = 1;
    for (size_t length = (size_t)(strstr(text.data + 50, "\n{\"moment\"") - text.data); length <= text.length;
         length++) {
        Buf truncation = {0};
        buf_append(&truncation, text.data, length);
        Recording *recording = recording_open(&truncation, "f", NULL);
        assert_non_null(recording);
        assert_in_range(recording_length(recording), frames, frames + 1);
        frames = recording_length(recording);
        recording_close(recording);
    }
    assert_int_equal(frames, 3);
    buf_free(&text);
}

static int free_arena(void **state __attribute__((unused)))
{
    arena_free(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patch_turns_any_object_into_any_other),
        cmocka_unit_test(every_frame_comes_back_in_any_order),
        cmocka_unit_test(a_frame_costs_only_what_changed),
        cmocka_unit_test(silence_and_the_timeline_belong_to_their_frames),
        cmocka_unit_test(the_player_steps_seeks_and_stops_at_the_end),
        cmocka_unit_test(a_frame_is_found_by_number_or_time),
        cmocka_unit_test(damage_is_named_with_its_line),
        cmocka_unit_test(a_recording_cut_anywhere_keeps_its_whole_frames),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
