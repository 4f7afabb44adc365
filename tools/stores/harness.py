"""What the checks share: a folder of logs, servers on loopback, and the comparison with a local run."""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLES = REPOSITORY / "samples" / "eventlogs"
LOOPBACK = "127.0.0.1"
# More than one page of a listing, for S3, HDFS and the History Server alike.
FILLERS = 1100

Command = Sequence["str | Path"]


class Site:
    """A scratch folder with event logs in each layout, and the records that they give from disk."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder, self.logs = binary, folder, folder / "logs"
        self.logs.mkdir()
        for sample in [*SAMPLES.glob("[34]*/nightly.zstd"), SAMPLES / "3.5" / "tiny.lz4"]:
            shutil.copy(sample, self.logs / f"app-{sample.parent.name.replace('.', '')}-{sample.name}")
        self.roll(unpacked(SAMPLES / "3.5" / "streams.zstd"), self.logs)
        tiny = unpacked(SAMPLES / "3.5" / "tiny.zstd")
        for number in range(FILLERS):
            (self.logs / f"filler-{number:04}").write_text(filler(tiny, number), encoding="utf-8")
        self.expected = self.records(str(self.logs), {})
        assert len(self.expected) > FILLERS

    @staticmethod
    def roll(lines: list[str], parent: Path) -> Path:
        """Stores a log as Spark's rolling writer does, in twelve parts."""
        application = next(json.loads(line)["App ID"] for line in lines if "ApplicationStart" in line)
        folder = parent / f"eventlog_v2_{application}"
        folder.mkdir(parents=True)
        (folder / f"appstatus_{application}").touch()
        step = len(lines) // 12 + 1
        for number, start in enumerate(range(0, len(lines), step), 1):
            part = folder / f"events_{number}_{application}"
            part.write_text("".join(lines[start : start + step]), encoding="utf-8")
        return folder

    def files(self) -> dict[str, bytes]:
        return {str(path.relative_to(self.logs)): path.read_bytes() for path in self.logs.rglob("*") if path.is_file()}

    def run(self, url: str, environment: Mapping[str, str], *flags: str) -> subprocess.CompletedProcess[str]:
        """Runs unplan with none of this machine's settings or credentials."""
        clean = {"HOME": str(self.folder), **environment}
        command = [str(self.binary), url, "--format", "jsonl", *flags]
        return subprocess.run(command, env=clean, capture_output=True, text=True, check=False, timeout=600)

    def records(self, url: str, environment: Mapping[str, str], *flags: str) -> list[str]:
        done = self.run(url, environment, *flags)
        assert done.returncode == 0, done.stderr
        return sorted(json.dumps({**json.loads(line), "origin": None}) for line in done.stdout.splitlines())

    def expect_all(self, what: str, url: str, environment: Mapping[str, str]) -> None:
        records = self.records(url, environment)
        assert records == self.expected, f"{what}: {len(records)} records, against {len(self.expected)} from disk"
        print(f"ok  {what}: {len(records)} records, as from disk", flush=True)

    def expect_count(self, what: str, count: int, url: str, environment: Mapping[str, str], *flags: str) -> None:
        records = self.records(url, environment, *flags)
        assert len(records) == count and set(records) <= set(self.expected), f"{what}: {len(records)} records"
        print(f"ok  {what}: {count} records", flush=True)

    def expect_error(self, what: str, words: str, url: str, environment: Mapping[str, str]) -> None:
        done = self.run(url, environment)
        assert done.returncode == 2 and words in done.stderr and "canary" not in done.stderr, f"{what}: {done.stderr}"
        print(f"ok  {what}: {done.stderr.splitlines()[0][:200]}", flush=True)

    @contextmanager
    def server(self, command: Command, is_ready: Callable[[], object], **environment: str) -> Iterator[None]:
        """Runs a server until the block ends."""
        output = self.folder / f"{Path(command[0]).name}.log"
        with output.open("w") as log:
            everything = {**os.environ, **environment}
            process = subprocess.Popen(
                command, stdout=log, stderr=log, cwd=self.folder, env=everything, start_new_session=True
            )
        try:
            deadline = time.monotonic() + 300
            while not succeeds(is_ready):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{output.read_text()[-4000:]}")
                time.sleep(1)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def jars(self, name: str, *artifacts: str) -> str:
        """The class path of Maven artifacts and what they need."""
        tags = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
        dependencies = "".join(tags.format(*artifact.split(":")) for artifact in artifacts)
        pom, path = self.folder / f"{name}.xml", self.folder / f"{name}.classpath"
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>check</groupId><artifactId>check</artifactId>"
            f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
        )
        command = ["mvn", "-q", "-B", "-f", str(pom), "dependency:build-classpath", f"-Dmdep.outputFile={path}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return path.read_text()


def unpacked(path: Path) -> list[str]:
    return subprocess.check_output(["zstd", "-dc", path], encoding="utf-8").splitlines(keepends=True)


def filler(lines: list[str], number: int) -> str:
    """The first statement of a log, as another application that ran `number` minutes into 2026."""
    events = [json.loads(line) for line in lines]
    kept = ("LogStart", "ApplicationStart", "ExecutionStart", "ExecutionEnd", "ApplicationEnd")
    events = [event for event in events if event["Event"].endswith(kept) and event.get("executionId", 0) == 0]
    for position, event in enumerate(events):
        now = 1_767_225_600_000 + number * 60_000 + position
        event.update({key: now for key in ("Timestamp", "time") if key in event})
        event.update({"App ID": f"filler-{number:04}"} if "App ID" in event else {})
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        return int(listener.getsockname()[1])


def listens(port: int) -> bool:
    socket.create_connection((LOOPBACK, port)).close()
    return True


def request(url: str, method: str = "GET", body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, body, headers or {}, method=method), timeout=60) as response:
        return bytes(response.read())


def succeeds(attempt: Callable[[], object]) -> bool:
    try:
        return bool(attempt())
    except OSError:
        return False
