"""One Kafka release: its jars from Maven Central, and what is cached beside them for a quick start."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from lab.wait import LabError
from lab.wire import Schemas

NEWEST = "4.4.0"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kmedic" / "kafka"

# Start-up time matters here, and peak throughput does not.
JVM_FLAGS = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:-BytecodeVerificationRemote",
    "-Xss512k",
    "-Xms128m",
    "-Xmx512m",
]
LOG4J_1 = ["org.slf4j:slf4j-reload4j:1.7.36"]
LOG4J_2 = ["org.apache.logging.log4j:log4j-slf4j-impl:2.25.3", "org.apache.logging.log4j:log4j-core:2.25.3"]
DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
POM = (
    "<project><modelVersion>4.0.0</modelVersion><groupId>kmedic</groupId><artifactId>lab</artifactId>"
    "<version>1</version><dependencies>{}</dependencies></project>"
)
TEMPLATE_NODE = """\
node.id=1
process.roles=broker,controller
listeners=PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
advertised.listeners=PLAINTEXT://127.0.0.1:9092
controller.quorum.voters=1@127.0.0.1:9093
log.dirs={}
"""


def run(what: str, command: list[str], cwd: Path) -> None:
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise LabError(f"cannot {what}: {command[0]} is not installed") from None
    if done.returncode:
        raise LabError(f"cannot {what}:\n{(done.stdout + done.stderr).strip()[-2000:]}")


def publish(made: Path, target: Path) -> None:
    """Moves a finished folder into the cache. Another process may have been quicker."""
    try:
        made.rename(target)
    except OSError:
        if not target.exists():
            raise


class Release:
    def __init__(self, version: str):
        self.version = version
        self.home = CACHE / version
        self.libs = self.home / "libs"
        self.uses_log4j_2 = int(version.partition(".")[0]) >= 4

    def download(self) -> None:
        if self.libs.exists():
            return
        wanted = [f"org.apache.kafka:{name}:{self.version}" for name in ("kafka_2.13", "kafka-tools")]
        wanted += LOG4J_2 if self.uses_log4j_2 else LOG4J_1
        self.home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.home) as name:
            work = Path(name)
            (work / "pom.xml").write_text(
                POM.format("".join(DEPENDENCY.format(*w.split(":")) for w in wanted))
            )
            maven = ["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=libs"]
            run(f"download Kafka {self.version}", maven, work)
            publish(work / "libs", self.libs)

    def java(self, *args: object) -> list[str]:
        shared = [f"-XX:SharedArchiveFile={self.class_archive}"] if self.class_archive.exists() else []
        jars = os.pathsep.join(map(str, sorted(self.libs.glob("*.jar"))))
        return ["java", *JVM_FLAGS, *shared, "-cp", jars, *map(str, args)]

    @functools.cached_property
    def class_archive(self) -> Path:
        """Kafka's classes, already parsed. An archive suits only the JVM that wrote it."""
        found = shutil.which("java")
        if not found:
            raise LabError("cannot start Kafka: java is not installed")
        java = Path(found).resolve()
        return self.home / f"classes-{zlib.crc32(f'{java} {java.stat().st_mtime}'.encode()):08x}.jsa"

    def formatted_storage(self) -> Path:
        """What kafka-storage writes for a new node. Copying it saves a JVM for each node."""
        template = self.home / "formatted"
        if not template.exists():
            with tempfile.TemporaryDirectory(dir=self.home) as name:
                work = Path(name)
                (work / "node.properties").write_text(TEMPLATE_NODE.format(work / "data"))
                tool = ["kafka.tools.StorageTool", "format", "-t", "a" * 21 + "A", "-c", "node.properties"]
                run(f"format storage for Kafka {self.version}", self.java(*tool), work)
                publish(work / "data", template)
        return template


@functools.cache
def schemas() -> Schemas:
    """The newest release describes every version of a request that the lab sends."""
    newest = Release(NEWEST)
    newest.download()
    return Schemas(newest.libs)
