"""The fault matrix: each action meets each fault at each of its requests and journal writes."""

import re
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from lab.cluster import accepted
from support.fault_cases import CASES
from support.fault_trial import SHIM, RequestFault, Trial
from support.product import ROOT

AT_ONCE = 20
STRANDED_TOPICS = 64  # for each action that needs them; how many it does is known only after the loss


def lose_broker_1(cluster, stranded):
    """Brokers 2 and 3 fall out of sync first, so that the stranded topics go offline."""
    reply = cluster.admin("CreateTopics", 7, Topics=[trial.creation for trial in stranded], timeoutMs=20000)
    for result in reply["Topics"]:
        accepted(result["Name"], result)
    for trial in stranded[-1:]:
        trial.catch_up()
    cluster.freeze(2, 3)
    cluster.freeze(1)
    cluster.resume(2, 3)
    cluster.settle()


def attempt(trial, what, work):
    """Returns the result of the work, or else None and an account of its failure."""
    try:
        return work(), None
    except Exception:
        return None, f"{trial.topic}, {what}:\n{trial.transcript}{traceback.format_exc(limit=-1)}"


def assert_none_failed(attempts):
    failures = [failure for _, failure in attempts if failure]
    assert not failures, f"{len(failures)} of {len(attempts)} runs failed:\n\n" + "\n".join(failures)


def run_matrix(cluster, folder, actions):
    """Returns each action's faults, and how many runs ended in each way."""
    spare = {
        action: [Trial(cluster, folder, action, serial) for serial in range(STRANDED_TOPICS)]
        for action in actions
        if CASES[action].stranded
    }
    lose_broker_1(cluster, [trial for trials in spare.values() for trial in trials])

    def new_trial(action, serial):
        return spare[action][serial] if action in spare else Trial(cluster, folder, action, serial)

    def suffer(action, serial, fault):
        trial = new_trial(action, serial)
        return attempt(trial, fault, lambda: trial.suffer(fault, clean[action]))

    clean = {action: new_trial(action, 0) for action in actions}
    with ThreadPoolExecutor(AT_ONCE) as pool:
        lessons = list(pool.map(lambda trial: attempt(trial, "no fault", trial.learn), clean.values()))
        faults = {action: found or [] for action, (found, _) in zip(actions, lessons, strict=True)}
        runs = [(action, *numbered) for action in actions for numbered in enumerate(faults[action], 1)]
        # The runs that wait longest go first.
        runs.sort(key=lambda run: not isinstance(run[2], RequestFault))
        endings = list(pool.map(lambda run: suffer(*run), runs))
    assert_none_failed(lessons + endings)
    return faults, Counter(ending for ending, _ in endings)


def test_every_action_has_a_case(kmedic):
    listing = kmedic.run("plan", "--help").stdout.partition("Actions")[2].partition("\n\n")[0]
    assert set(re.findall(r"^  ([a-z][a-z-]+)", listing, re.M)) == set(CASES)


def test_every_fault_ends_truthfully_and_resume_finishes_the_plan(cluster, tmp_path):
    assert SHIM.exists(), f"run make {SHIM.relative_to(ROOT)}"

    faults, endings = run_matrix(cluster, tmp_path, list(CASES))

    assert set(endings) == {"done", "unchanged", "partial", "unknown", "killed"}
    section = (ROOT / "docs" / "safety.md").read_text().partition("## Fault points")[2]
    stated = {action: int(count) for action, count in re.findall(r"^\| `(\S+)` .* (\d+) \|$", section, re.M)}
    assert stated == {action: len(points) for action, points in faults.items()}
    assert f"{endings.total()} fault points" in section
