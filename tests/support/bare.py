"""A bare pseudo-terminal, where each byte can be seen and no hang-up is signalled."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

from lab.wait import until


class Pty:
    """Runs `command` at once. A variable whose value is None is left out of its environment."""

    def __init__(self, command, env, columns=80, rows=24):
        self.master, self.slave = pty.openpty()
        self.resize(columns, rows)
        self.modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            command,
            env={name: value for name, value in env.items() if value is not None},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
        )

    def resize(self, columns, rows):
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def write(self, keys):
        os.write(self.master, keys)

    def let_it_read(self):
        until("the keys to be read", lambda: not select.select([self.slave], [], [], 0)[0], pause=0.002)

    def read_until(self, wanted, seconds=45):
        output, deadline = b"", time.monotonic() + seconds
        while wanted not in output:
            assert self.readable(deadline), f"no {wanted!r} in {output[-2000:]!r}"
            output += os.read(self.master, 65536)
        return output

    def read_for(self, seconds):
        output, deadline = b"", time.monotonic() + seconds
        while self.readable(deadline):
            output += os.read(self.master, 65536)
        return output

    def readable(self, deadline):
        left = deadline - time.monotonic()
        return left > 0 and select.select([self.master], [], [], left)[0]

    def has_its_modes_back(self):
        return termios.tcgetattr(self.slave) == self.modes

    def hang_up(self):
        with contextlib.suppress(OSError):
            os.close(self.master)
        self.master = -1

    def close(self):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)
