"""A member with no row in its struct's table would be lost, silently, by a clone or in a file."""

import re
from collections import defaultdict

from support.product import ROOT

SOURCES = {
    path: re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL) for path in ROOT.glob("src/**/*.[ch]")
}


def body(keyword, name, user):
    """Of the type that the file `user` defines itself, or else has from a header."""
    texts = [SOURCES[user], *(text for path, text in SOURCES.items() if path.suffix == ".h")]
    found = re.search(rf"^typedef {keyword} {name} {{(.*?)^}}", "\n".join(texts), re.DOTALL | re.MULTILINE)
    return found[1]


def test_every_member_of_a_struct_with_a_table_has_a_row():
    rows = defaultdict(set)
    for path, text in SOURCES.items():
        if path.suffix == ".c":
            for struct, member in re.findall(r"\bFIELD(?:_LIST|_OBJECT|_BY_HAND)?\((\w+),\s+(\w+)", text):
                rows[path, struct].add(member)
    assert {"Snapshot", "Broker"} <= {struct for _, struct in rows}
    for (path, struct), named in rows.items():
        members = set(re.findall(r"(\w+)(?:\[[^]]*\])?[,;]", body("struct", struct, path)))
        assert members == named, f"{struct} in {path.name}"


def test_every_value_of_a_recorded_enum_has_a_word():
    path = ROOT / "src/model/snapshot_fields.c"
    rows = re.findall(r"FIELD\((\w+), (\w+), \.words = (\w+)", SOURCES[path])
    assert rows
    for struct, member, table in rows:
        enum = re.search(rf"(\w+) {member};", body("struct", struct, path))[1]
        words = re.search(rf"\b{table}\[\] = {{(.*?)}}", SOURCES[path], re.DOTALL)[1]
        assert words.count(",") == body("enum", enum, path).count(","), enum
