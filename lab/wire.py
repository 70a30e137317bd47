"""A Kafka client for tests, driven by the message schemas inside the kafka-clients jar.

It shares no code with the product, so it serves as a second opinion on what a cluster holds.
"""

from __future__ import annotations

import functools
import json
import re
import socket
import struct
import uuid
import zipfile
from pathlib import Path
from typing import Any

FIXED = {
    "int8": ">b",
    "int16": ">h",
    "uint16": ">H",
    "int32": ">i",
    "int64": ">q",
    "float64": ">d",
    "bool": ">?",
}
Message = dict[str, Any]


@functools.cache
def within(versions: str | None, version: int) -> bool:
    if versions is None or versions == "none":
        return False
    if versions.endswith("+"):
        return version >= int(versions[:-1])
    low, _, high = versions.partition("-")
    return int(low) <= version <= int(high or low)


def uvarint(n: int) -> bytes:
    out = bytearray()
    while n > 0x7F:
        out.append(n & 0x7F | 0x80)
        n >>= 7
    return bytes(out + bytes([n]))


class Schemas:
    def __init__(self, libs: Path, module: str = "kafka-clients", folder: str = "common/message/"):
        self.by_name: dict[str, Message] = {}
        with zipfile.ZipFile(next(libs.glob(f"{module}-*.jar"))) as jar:
            for name in jar.namelist():
                if name.startswith(folder) and name.endswith(".json"):
                    spec = json.loads(re.sub(r"^\s*//.*$", "", jar.read(name).decode(), flags=re.M))
                    self.by_name[spec["name"]] = spec


class Codec:
    """Encodes and decodes one version of one message."""

    def __init__(self, spec: Message, version: int):
        self.spec, self.version = spec, version
        self.flexible = within(spec["flexibleVersions"], version)
        self.common = {s["name"]: s["fields"] for s in spec.get("commonStructs", [])}
        self.data, self.at = b"", 0
        self.chosen: dict[tuple[int, bool], list[Message]] = {}  # what `present` has answered

    def present(self, fields: list[Message], tagged: bool) -> list[Message]:
        key = id(fields), tagged
        if key not in self.chosen:
            self.chosen[key] = [
                f
                for f in fields
                if within(f["versions"], self.version)
                and within(f.get("taggedVersions"), self.version) == tagged
            ]
        return self.chosen[key]

    def members(self, field: Message, kind: str) -> list[Message]:
        members: list[Message] = field.get("fields") or self.common[kind]
        return members

    def encode(self, value: Message, fields: list[Message] | None = None) -> bytes:
        fields = fields or self.spec["fields"]
        unknown = set(value) - {f["name"] for f in fields}
        if unknown:
            raise KeyError(f"{self.spec['name']} has no field {unknown}")
        out = [
            self.put(f, f["type"], value.get(f["name"], self.default(f))) for f in self.present(fields, False)
        ]
        if self.flexible:
            tags = [f for f in self.present(fields, True) if f["name"] in value]
            out.append(uvarint(len(tags)))
            for f in tags:
                body = self.put(f, f["type"], value[f["name"]])
                out += [uvarint(int(f["tag"])), uvarint(len(body)), body]
        return b"".join(out)

    @staticmethod
    def default(field: Message) -> Any:
        kind, given = field["type"], field.get("default")
        if given == "null":
            return None
        if kind == "bool":
            return given in ("true", True)
        if kind in FIXED:
            return int(str(given or 0), 0)
        if kind.startswith("[]"):
            return []
        return {"string": given or "", "bytes": b"", "records": None, "uuid": uuid.UUID(int=0)}.get(kind, {})

    def length(self, n: int, fixed: str) -> bytes:
        return uvarint(n + 1) if self.flexible else struct.pack(fixed, n)

    def put(self, field: Message, kind: str, value: Any) -> bytes:
        if kind in FIXED:
            return struct.pack(FIXED[kind], value)
        if kind == "uuid":
            return bytes(value.bytes)
        if kind in ("string", "bytes", "records"):
            raw = value.encode() if isinstance(value, str) else value
            return self.length(-1 if raw is None else len(raw), ">h" if kind == "string" else ">i") + (
                raw or b""
            )
        if kind.startswith("[]"):
            items = [self.put(field, kind[2:], item) for item in value or []]
            return self.length(-1 if value is None else len(items), ">i") + b"".join(items)
        if self.nullable(field, kind):
            return b"\xff" if value is None else b"\x01" + self.encode(value, self.members(field, kind))
        return self.encode(value, self.members(field, kind))

    def nullable(self, field: Message, kind: str) -> bool:
        return kind == field["type"] and within(field.get("nullableVersions"), self.version)

    def decode(self, data: bytes, at: int = 0) -> Message:
        self.data, self.at = data, at
        return self.record(self.spec["fields"])

    def take(self, n: int) -> bytes:
        self.at += n
        return self.data[self.at - n : self.at]

    def varint(self) -> int:
        n = shift = 0
        while True:
            byte = self.take(1)[0]
            n |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return n

    def record(self, fields: list[Message]) -> Message:
        out = {f["name"]: self.get(f, f["type"]) for f in self.present(fields, False)}
        for _ in range(self.varint() if self.flexible else 0):
            tag, size = self.varint(), self.varint()
            end = self.at + size
            for f in self.present(fields, True):
                if int(f["tag"]) == tag:
                    out[f["name"]] = self.get(f, f["type"])
            self.at = end
        return out

    def get(self, field: Message, kind: str) -> Any:
        if kind in FIXED:
            return struct.unpack(FIXED[kind], self.take(struct.calcsize(FIXED[kind])))[0]
        if kind == "uuid":
            return uuid.UUID(bytes=self.take(16))
        if kind in ("string", "bytes", "records") or kind.startswith("[]"):
            n = (
                self.varint() - 1
                if self.flexible
                else self.get(field, "int16" if kind == "string" else "int32")
            )
            if n < 0:
                return None
            if kind.startswith("[]"):
                return [self.get(field, kind[2:]) for _ in range(n)]
            return self.take(n).decode() if kind == "string" else self.take(n)
        if self.nullable(field, kind) and self.get(field, "int8") < 0:
            return None
        return self.record(self.members(field, kind))


class Connection:
    """One plaintext connection to a loopback address."""

    def __init__(self, schemas: Schemas, port: int, timeout: float = 30):
        self.schemas, self.serial = schemas, 0
        self.socket = socket.create_connection(("127.0.0.1", port), timeout)

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def read(self, n: int) -> bytearray:
        data = bytearray(n)
        view = memoryview(data)
        while view:
            got = self.socket.recv_into(view)
            if not got:
                raise ConnectionError("the node closed the connection")
            view = view[got:]
        return data

    def call(self, api: str, version: int, **fields: Any) -> Message:
        """Sends a request, named and filled in as in Kafka's schemas, and returns the reply."""
        reply = bytes(self.exchange(self.frame(api, version, **fields)))
        response = Codec(self.schemas.by_name[api + "Response"], version)
        return response.decode(reply, 5 if response.flexible and api != "ApiVersions" else 4)

    def frame(self, api: str, version: int, **fields: Any) -> bytes:
        request = Codec(self.schemas.by_name[api + "Request"], version)
        self.serial += 1
        header = struct.pack(">hhih3s", request.spec["apiKey"], version, self.serial, 3, b"lab")
        body = header + (b"\0" if request.flexible else b"") + request.encode(fields)
        return struct.pack(">i", len(body)) + body

    def exchange(self, frame: bytes) -> bytearray:
        self.socket.sendall(frame)
        return self.read(struct.unpack(">i", self.read(4))[0])
