"""kmedic, aimed at a cluster."""

import json
import os
from pathlib import Path
from typing import Any

from bench.measure import Cost, measure


class Product:
    """The binary, with folders of its own that are new for each cluster."""

    def __init__(self, binary: Path, home: Path, *source: str):
        self.binary, self.home, self.source = binary, home, source
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("KMEDIC_")}
        self.env |= {f"XDG_{kind}_HOME": str(home / kind) for kind in ("STATE", "CONFIG", "DATA")}

    def command(self, *args: object) -> list[str]:
        return [str(word) for word in (self.binary, *self.source, *args)]

    def measure(self, *args: object) -> Cost:
        return measure(*self.command(*args), env=self.env)

    def json(self, *args: object) -> Any:
        return json.loads(self.measure(*args, "--json").output)
