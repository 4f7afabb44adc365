"""Spreads event logs over a Spark cluster's executors, and saves their lineage as JSON lines.

    spark-submit unplan_spark.py hdfs:///spark-history --out hdfs:///lineage/2026-03-01

Read in order, the files in --out hold what `unplan INPUT… --format jsonl` prints. The executors need no install: the
binary is sent to them, so it must be built for their system.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pyspark import SparkContext, SparkFiles
from pyspark.accumulators import AccumulatorParam

TROUBLE = 2


class Lists(AccumulatorParam):  # type: ignore[misc]
    def zero(self, value: list[Any]) -> list[Any]:
        return []

    def addInPlace(self, left: list[Any], right: list[Any]) -> list[Any]:
        return left + right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="folders, patterns or URLs that executors can reach")
    parser.add_argument("--out", required=True, help="a new folder for the records")
    parser.add_argument("--unplan", default=shutil.which("unplan"), help="the binary (default: the one on PATH)")
    parser.add_argument("--tasks", type=int, help="default: eight for each core of the cluster")
    for flag in ("--since", "--until", "--table", "--database"):
        parser.add_argument(flag, action="append", dest="flags", default=[], type=f"{flag}={{}}".format, metavar="…")
    for flag in ("--redact-literals", "--no-restore"):
        parser.add_argument(flag, action="append_const", dest="flags", const=flag)
    parser.add_argument("--schema", action="append", default=[], type=Path, metavar="FILE|DIR")
    parser.add_argument("--grammar", action="append", default=[], type=Path, metavar="FILE")
    options = parser.parse_args()
    if not options.unplan:
        parser.error("unplan is not on PATH; name it with --unplan")

    inputs = [name if ":/" in name else os.path.abspath(name) for name in options.inputs]
    command = [options.unplan, "lineage", "--list", *options.flags, "--", *inputs]
    listing = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    logs = [json.loads(line) for line in listing.stdout.splitlines()]
    if not logs:
        return listing.returncode

    with SparkContext(appName="unplan") as context:
        context.addFile(options.unplan)
        binary, flags = Path(options.unplan).name, options.flags
        files = context.broadcast(pack("schema", options.schema) + pack("grammar", options.grammar))
        reports = context.accumulator([], Lists())
        tasks = min(len(logs), options.tasks or 8 * context.defaultParallelism)
        records = context.parallelize(logs, tasks).mapPartitions(
            lambda share: analyse([SparkFiles.get(binary), "lineage", *flags], share, files.value, reports)
        )
        records.saveAsTextFile(options.out)

    sys.stderr.write("".join(messages for _, messages in reports.value))
    return max([listing.returncode, *(status for status, _ in reports.value)])


def pack(flag: str, paths: list[Path]) -> list[tuple[str, str, dict[str, bytes]]]:
    """For each path, its flag, a name for its copy, and the content of its files by their names in the copy."""
    packed = []
    for number, path in enumerate(paths):
        copy = Path(f"{flag}-{number}", path.resolve().name)
        files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        packed.append((flag, str(copy), {str(copy / file.relative_to(path)): file.read_bytes() for file in files}))
    return packed


def analyse(
    command: list[str], logs: Iterable[list[str]], files: list[tuple[str, str, dict[str, bytes]]], reports: Any
) -> Iterator[str]:
    """Runs unplan on one task's share of the logs."""
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as messages:
        folder = Path(name)
        for flag, copy, contents in files:
            command = [*command, f"--{flag}={folder / copy}"]
            for file, content in contents.items():
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(content)
        (folder / "logs").write_text("\n".join(file for log in logs for file in log), encoding="utf-8")
        command = [*command, f"--files-from={folder / 'logs'}", "--format=jsonl", "--jobs=1", "--quiet"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, encoding="utf-8") as process:
            yield from (line.rstrip("\n") for line in process.stdout or ())
        messages.seek(0)
        report = messages.read().decode(errors="replace")
        if process.returncode not in (0, TROUBLE):
            raise RuntimeError(f"unplan ended with status {process.returncode}: {report}")
        reports.add([(process.returncode, report)])


if __name__ == "__main__":
    sys.exit(main())
