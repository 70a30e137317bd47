"""Follows a KRaft controller's own log on its disk.

A change is in the log before its reply is sent, so no broker has to be waited for. The log also shows a
partition's epoch, which a leader needs to change its ISR, and which no request returns.
"""

from __future__ import annotations

import struct
import uuid
from collections.abc import Iterator
from pathlib import Path

from lab.proof.model import NOBODY, View
from lab.release import NEWEST, Release
from lab.wire import Codec, Message, Schemas

BATCH_HEADER = struct.Struct(">8xi9xh34xi")  # its length after byte 12, its attributes, its records
CONTROL_BATCH = 0x20
FOLLOWED = ("Topic", "Partition", "PartitionChange", "ClearElr", "BrokerRegistrationChange", "FeatureLevel")
FENCED = 1
ELR, LAST_KNOWN = "EligibleLeaderReplicas", "LastKnownElr"
ELR_FEATURE = "eligible.leader.replicas.version"


def view_of(row: Message) -> View:
    (last_leader,) = row.get(LAST_KNOWN) or [NOBODY]
    lists = (row.get(name) or () for name in ("Replicas", "AddingReplicas", "RemovingReplicas", "Isr", ELR))
    return View.of(row["Leader"], last_leader, *lists)


class MetadataLog:
    def __init__(self, data: Path):
        self.path, self.read = data / "__cluster_metadata-0" / f"{0:020}.log", 0
        by_name = Schemas(Release(NEWEST).libs, "kafka-metadata", "common/metadata/").by_name
        self.specs = {by_name[f"{name}Record"]["apiKey"]: by_name[f"{name}Record"] for name in FOLLOWED}
        self.codecs: dict[tuple[int, int], Codec] = {}
        self.features: dict[str, int] = {}
        self.topic_ids: dict[str, uuid.UUID] = {}
        self.topics: dict[uuid.UUID, dict[int, Message]] = {}  # a PartitionRecord each, kept up to date
        self.fenced: list[int] = []  # the brokers that were fenced, in order; the reader empties it

    def catch_up(self) -> None:
        for value in self.values():
            _, key, version = value[:3]  # three varints, none of which needs a second byte
            if key in self.specs:
                if (key, version) not in self.codecs:
                    self.codecs[key, version] = Codec(self.specs[key], version)
                self.apply(self.specs[key]["name"], self.codecs[key, version].decode(value, 3))

    def values(self) -> Iterator[bytes]:
        """Those of the whole batches that are new."""
        with self.path.open("rb") as file:
            file.seek(self.read)
            data = file.read()
        start = at = 0

        def signed() -> int:
            nonlocal at
            number = shift = 0
            while data[at] & 0x80:
                number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
            number, at = number | data[at] << shift, at + 1
            return number >> 1 ^ -(number & 1)

        while start + BATCH_HEADER.size <= len(data):
            length, attributes, count = BATCH_HEADER.unpack_from(data, start)
            if start + 12 + length > len(data):
                break
            at = start + BATCH_HEADER.size
            for _ in range(0 if attributes & CONTROL_BATCH else count):
                end = signed() + at
                _attributes, _time, _offset, _no_key, size = (signed() for _ in range(5))
                yield data[at : at + size]
                at = end
            start += 12 + length
        self.read += start

    def apply(self, name: str, record: Message) -> None:
        match name:
            case "FeatureLevelRecord":
                self.features[record["Name"]] = record["FeatureLevel"]
            case "TopicRecord":
                self.topic_ids[record["Name"]] = record["TopicId"]
                self.topics[record["TopicId"]] = {}
            case "PartitionRecord":
                self.topics[record["TopicId"]][record["PartitionId"]] = record
                self.change(record, {}, epochs=0)
            case "PartitionChangeRecord":
                self.change(self.topics[record["TopicId"]][record["PartitionId"]], record)
            case "ClearElrRecord":
                # With no name it is about every topic, which happens only before there is one.
                rows = self.topics[self.topic_ids[record["TopicName"]]] if record["TopicName"] else {}
                for row in rows.values():
                    if row.get(ELR) or row.get(LAST_KNOWN):
                        self.change(row, {ELR: [], LAST_KNOWN: []})
            case "BrokerRegistrationChangeRecord" if record.get("Fenced") == FENCED:
                self.fenced.append(record["BrokerId"])

    @staticmethod
    def change(row: Message, fields: Message, epochs: int = 1) -> None:
        """A change record has only the fields that change."""
        row.update(fields)
        row["PartitionEpoch"] += epochs
        row["LeaderEpoch"] += "Leader" in fields
        row["View"] = view_of(row)
