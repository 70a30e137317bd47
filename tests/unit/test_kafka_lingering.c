/* librdkafka handles that do not end when they are freed. A name lookup that waits holds them here. */
#include "unit.h"

#include "base/clock.h"
#include "kafka/apps.h"
#include "observe/parts.h"

#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>

static atomic_bool released;
static atomic_int lookups;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    (void)host, (void)port, (void)hints, (void)found;
    lookups++;
    while (!released)
        poll(NULL, 0, 5);
    return EAI_FAIL;
}

static void get_stuck(Apps *apps, Arena *arena)
{
    GroupListing listing;
    Fault fault;
    for (int before = lookups; lookups == before;)
        assert_false(apps_list_groups(apps, clock_monotonic() + 20, arena, &listing, &fault));
}

TEST(only_a_few_are_left_behind)
{
    Settings settings = {0};
    LIST_ADD(&settings.arena, settings.brokers, (Address){"127.0.0.1", 1});
    Observer *observer = observer_new(&settings);
    Snapshot *snapshot = snapshot_new(SOURCE_CLUSTER, 1);

    /* The first has no handle to leave behind. */
    for (int32_t id = 1; id <= 4; id++) {
        snapshot_add_broker(snapshot, id, BROKER_UP);
        assert_true(apps_keep_up(observer, snapshot));
        get_stuck(observer->apps, &settings.arena);
    }
    assert_true(apps_keep_up(observer, snapshot));
    snapshot_add_broker(snapshot, 5, BROKER_UP);
    assert_false(apps_keep_up(observer, snapshot));
    snapshot->brokers.items[4].state = BROKER_DOWN; /* as they were, but the handle may have met it */
    assert_false(apps_keep_up(observer, snapshot));

    Observer *another = observer_new(&settings);
    assert_true(apps_keep_up(another, snapshot));
    observer_free(another);

    released = true;
    for (int64_t deadline = clock_monotonic() + SECONDS(20); !apps_keep_up(observer, snapshot);
         poll(NULL, 0, 5))
        assert_true(clock_monotonic() < deadline);
    observer_free(observer);
    snapshot_release(snapshot);
    arena_free(&settings.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_few_are_left_behind),
    };
    return cmocka_run_group_tests_name("lingering handles", tests, NULL, NULL);
}
