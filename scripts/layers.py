"""Holds src/ to docs/architecture.md: its folders, their order, and one header to each type's name.

A file may include the headers of its own row in the page's table, and of the rows above it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path


def folder_ranks(page: str) -> dict[str, int]:
    """A row is a folder and the subfolders that it names."""
    ranks = {}
    for rank, (folder, job) in enumerate(re.findall(r"^\| `src/(\S+)/` \|(.*)", page, re.MULTILINE)):
        ranks[folder] = rank
        ranks.update({f"{folder}/{name}": rank for name in re.findall(r"`(\w+)/`", job)})
    return ranks


def types_defined(header: str) -> set[str]:
    """`typedef struct Name Name;` defines nothing, so any header may have it."""
    bodies = re.findall(r"^(?:typedef )?(?:struct|enum|union) (\w+) \{", header, re.MULTILINE)
    aliases = re.findall(
        r"^typedef (?!struct \w+ [\w{]|enum |union )(?:LIST\(.*?\)|[^(;]*?) ?\*?(\w+)[;(]",
        header,
        re.MULTILINE,
    )
    return {*bodies, *aliases}


def problems(root: Path) -> Iterator[str]:
    ranks = folder_ranks((root / "docs/architecture.md").read_text())
    files = sorted(path.relative_to(root / "src") for path in (root / "src").rglob("*.[ch]"))
    for folder in sorted({str(path.parent) for path in files} ^ set(ranks)):
        yield f"src/{folder}/ is in only one of the tree and docs/architecture.md"

    headers_of = defaultdict(list)
    for path in files:
        text = (root / "src" / path).read_text()
        own = ranks.get(str(path.parent), len(ranks))
        for header in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            if ranks.get(str(Path(header).parent), len(ranks)) > own:
                yield f"src/{path} includes {header}, whose folder is not above its own"
        for name in types_defined(text) if path.suffix == ".h" else ():
            headers_of[name].append(str(path))
    for name, headers in sorted(headers_of.items()):
        if len(headers) > 1:
            yield f"the type {name} is defined in {' and '.join(headers)}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(__file__).parent.parent)) or None)
