"""Waiting for a cluster to reach a state."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class LabError(Exception):
    """The lab could not do what it was asked. The message is fit to show."""


class RefusedError(LabError):
    """Kafka answered with an error code."""


def until(what: str, check: Callable[[], T | None], seconds: float = 45, pause: float = 0.1) -> T:
    """Returns the first true result of `check`. A node that is silent or refuses counts as "not yet"."""
    deadline, last = time.monotonic() + seconds, ""
    while True:
        try:
            if result := check():
                return result
        except (OSError, KeyError, RefusedError) as error:
            last = f" (last error: {error!r})"
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds:g} s for {what}{last}")
        time.sleep(pause)
