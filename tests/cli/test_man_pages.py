"""The man pages are generated. These tests look for what the generators could lose on the way."""

import re
import subprocess

import pytest

from support.product import ROOT

PAGES = ROOT / "build" / "man"


def squeeze(text):
    """Without white space, since the two sides break their lines in different places."""
    return re.sub(r"\s", "", text)


def rendered(page):
    text = subprocess.check_output(["mandoc", "-Tutf8", PAGES / page], encoding="utf-8")
    return squeeze(re.sub(r".\x08", "", text))


@pytest.mark.parametrize("page", ["kmedic.1", "kmedic-runbook.5"])
def test_mandoc_finds_no_fault(page):
    lint = subprocess.run(["mandoc", "-Tlint", PAGES / page], capture_output=True, text=True, check=False)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
    assert not re.search(r"@[A-Z]+@", (PAGES / page).read_text())


def test_the_page_says_all_that_help_says(kmedic):
    page = rendered("kmedic.1")
    for entry in kmedic.run("--complete", "-").stdout.splitlines()[1:]:
        assert all(squeeze(part) in page for part in entry.split("\t")), entry
    for entry in kmedic.run("--complete", "").stdout.splitlines()[1:]:
        *lines, _see_also = kmedic.run("help", entry.split("\t")[0]).stdout.splitlines()
        for line in lines:
            assert squeeze(line.removeprefix("Usage:")) in page, entry


def test_the_runbook_page_keeps_every_piece_of_code_in_the_manual():
    page = rendered("kmedic-runbook.5")
    parts = re.split(r"```\w*", (ROOT / "docs" / "runbooks.md").read_text())
    spans = [span.replace(r"\|", "|") for prose in parts[::2] for span in re.findall("`([^`]+)`", prose)]
    assert len(spans) > 50
    assert [code for code in spans + parts[1::2] if squeeze(code) not in page] == []
