"""The terminal's traps: odd sizes and settings, pastes, and every way out."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shlex
import signal
import struct
import subprocess
import termios
import time

import pytest

from lab.terminal import Terminal


class Pty:
    """The console on a bare pseudo-terminal, where each byte can be seen and no hang-up is signalled."""

    def __init__(self, kmedic, outage):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            kmedic.command("--from", outage),
            env=kmedic.env | {"TERM": "xterm-256color"},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
        )
        kmedic.processes.append(self.process)

    def read_until(self, wanted):
        output = b""
        while wanted not in output:
            assert select.select([self.master], [], [], 15)[0], f"no {wanted!r} in {output!r}"
            output += os.read(self.master, 65536)
        return output

    def read_for(self, seconds):
        output, deadline = b"", time.monotonic() + seconds
        while select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]:
            output += os.read(self.master, 65536)
        return output


@pytest.fixture
def bare(kmedic, outage):
    terminal = Pty(kmedic, outage)
    terminal.read_until(b"quit")
    yield terminal
    for descriptor in (terminal.master, terminal.slave):
        with contextlib.suppress(OSError):
            os.close(descriptor)


@pytest.mark.parametrize("way_out", [b"q", b"\x03", signal.SIGTERM, signal.SIGHUP], ids=str)
def test_the_terminal_is_left_as_it_was_found(bare, way_out):
    if isinstance(way_out, bytes):
        os.write(bare.master, way_out)
    else:
        bare.process.send_signal(way_out)
    assert b"\x1b[?2004l" in bare.read_until(b"\x1b[?1049l")
    assert bare.process.wait(10) == 0
    assert termios.tcgetattr(bare.slave) == bare.modes


def test_it_ends_when_the_terminal_dies_without_a_signal(bare):
    os.close(bare.master)
    assert bare.process.wait(10) == 0


def test_an_idle_screen_is_quiet(bare):
    bare.read_for(0.3)
    assert len(bare.read_for(1)) < 200


def test_no_paste_quits_or_suspends(console):
    console.paste("yes\n\nq\n\x03\x1a")
    console.wait_for("A paste is ignored")
    console.paste("5q", bracketed=False)
    console.wait_for("q came with other keys")


def test_it_survives_any_size_whatever_lines_and_columns_say(kmedic, outage):
    console = kmedic.terminal("--from", outage, env={"LINES": "10", "COLUMNS": "30"})
    console.wait_for("5 Runbook")
    for size in ((1, 1), (20, 5), (200, 60)):
        console.resize(*size)
        console.keys("Enter", "Down", "Enter", "Tab")
    console.resize(100, 30)
    console.wait_until("a footer on row 30", lambda screen: "q quit" in screen.splitlines()[29])


def test_an_unknown_terminal_and_a_plain_locale_get_ascii_without_colour(kmedic, outage):
    command = ["env", "TERM=no-such-terminal", "LC_ALL=C", "NO_COLOR=1", *kmedic.command("--from", outage)]
    with Terminal(command, env=kmedic.env) as console:
        screen = console.wait_for("step 2 of 6")
        assert screen.isascii()
        assert "= 1 Findings =" in screen
        assert "does not know the terminal no-such-terminal" in screen
        assert not re.search(r"\x1b\[(\d+;)*[34][0-7][;m]", console.styled())


def test_it_suspends_to_the_shell_and_comes_back(kmedic, outage):
    with Terminal(["env", "PS1=shell>", "bash", "--norc", "-i"], env=kmedic.env | {"HISTFILE": ""}) as shell:
        shell.paste(shlex.join(kmedic.command("--from", outage)) + "\n", bracketed=False)
        shell.wait_for("1 Findings")
        shell.keys("C-z")
        assert "1 Findings" not in shell.wait_for("Stopped")
        shell.keys("f", "g", "Enter")
        shell.wait_for("1 Findings")
        shell.paste("q")
        shell.wait_for("A paste is ignored")
