"""Every seed and every input that once broke something, then a few changes of them from a fixed seed."""

import re

import pytest

from .corpus import FUZZER, ROOT, fuzz, seeds, targets

CHANGED_INPUTS = 60


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets() if FUZZER.exists() else [None])


def test_no_input_breaks_its_reader(target, tmp_path):
    if not target:
        pytest.fail(f"{FUZZER} is not built: run make build/fuzz/fuzzer")
    count = len(seeds(target))
    assert count > 0
    done = fuzz(target, tmp_path, "-seed=1", f"-runs={count + CHANGED_INPUTS}")
    assert done.returncode == 0, done.stderr
    assert re.search(r"Done \d+ runs", done.stderr)


def test_every_decoder_is_fuzzed():
    def decoders(*paths):
        return {name for path in paths for name in re.findall(r"(\w+_decode)\(", path.read_text())}

    assert decoders(*ROOT.glob("src/kafka/**/*.h")) == decoders(ROOT / "tests/fuzz/wire.c")
