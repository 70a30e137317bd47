"""Random outages, with fixed seeds. `make storm` runs any others."""

import pytest

from lab.oncall import StormError
from lab.records import Record, batch, records_in
from lab.shape import KRAFT_3_9, STANDARD, ZOOKEEPER_3_9
from lab.storm import Hazard, Storm, loss_of
from lab.story import draw_story

OUTAGES = {
    STANDARD: (83, {Hazard.LATE_WRITES, Hazard.FAILED_DIRECTORY, Hazard.REASSIGNMENT}),
    KRAFT_3_9: (12, {Hazard.UNCLEAN_ELECTION}),
    ZOOKEEPER_3_9: (10, {Hazard.LATE_WRITES, Hazard.GROUP_PAST_TRUNCATION, Hazard.APPLY}),
}


@pytest.mark.extended
@pytest.mark.shapes(*OUTAGES)
def test_recover_loses_no_surviving_record_unless_a_choice_said_so(kmedic, cluster):
    seed, hazards = OUTAGES[cluster.shape]
    storm = Storm(kmedic.binary, kmedic.home, cluster, draw_story(seed), print)
    storm.run()
    assert storm.hazards >= hazards
    assert storm.choices or Hazard.LATE_WRITES not in hazards


def test_the_seeds_cover_every_hazard():
    assert set().union(*(hazards for _, hazards in OUTAGES.values())) == set(Hazard)


def test_a_seed_always_gives_the_same_story():
    assert str(draw_story(10)) == (
        "write, crash 1, write, fail a directory of 2, write, commit, stop 3, wipe 3, start 3, reconnect 3, "
        "write, recover --apply"
    )


def test_a_log_is_read_up_to_a_torn_batch():
    whole = batch([b"a", b"b" * 200])
    assert [(r.offset, r.value) for r in records_in(whole + whole[:-1])] == [(0, b"a"), (1, b"b" * 200)]


def test_a_choice_that_understates_its_loss_is_caught():
    partition = ("thin", 0)
    old, new = ([Record(offset, epoch, b"") for offset in range(3)] for epoch in (0, 4))

    def loss(*erases):
        rows = [{"topic": "thin", "partition": 0, "broker": b, "records": count} for b, count in erases]
        logs = {partition: {1: old, 2: new, 3: new}}
        return loss_of({"title": "Keep", "erases": rows}, logs, {partition}, given_up=set())

    assert loss((1, None)) == {(partition, record) for record in old}
    assert loss((2, 3), (3, 3)) == {(partition, record) for record in new}
    with pytest.raises(StormError, match="cannot keep all"):
        loss((2, 3))
    with pytest.raises(StormError, match="erases 3 of thin-0 on 3, not 2"):
        loss((2, 3), (3, 2))
