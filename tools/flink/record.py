#!/usr/bin/env python3
"""Record samples/flink/<version>/ by planning the statements of cases.sql on a real Flink."""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

from flink import HERE, ROOT, VERSIONS, java

SAMPLES = ROOT / "samples" / "flink"
EXPECT = "-- expect: "
# The jobs of Programs.java, which have no statement.
PROGRAMS = ("datastream", "mixed")

# The filesystem connector lists a table's partitions while it plans.
PARTITIONS = [
    f"/tmp/warehouse/archive/trips/day={day}/district={district}"
    for day in ("2025-03-01", "2025-03-02")
    for district in ("north", "south")
]


def cases() -> dict[str, list[str]]:
    """The lines of each case, by name."""
    _, *parts = re.split(r"^-- case: (\w+)\n", (HERE / "cases.sql").read_text(encoding="utf-8"), flags=re.MULTILINE)
    statements = {name: body.strip().splitlines() for name, body in zip(parts[::2], parts[1::2], strict=True)}
    return statements | {name: [] for name in PROGRAMS}


def write_case(folder: Path, lines: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if not lines:
        return
    query = [line for line in lines if not line.startswith(EXPECT)]
    expected = [line.removeprefix(EXPECT) for line in lines if line.startswith(EXPECT)]
    (folder / "query.sql").write_text("\n".join(query) + "\n", encoding="utf-8")
    (folder / "expected.txt").write_text("\n".join(expected) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", choices=VERSIONS)
    parser.add_argument("case", nargs="*", help="the cases to record (default: all)")
    args = parser.parse_args()

    known = cases()
    if unknown := set(args.case) - set(known):
        parser.error(f"cases.sql has no case {', '.join(sorted(unknown))}")
    for partition in PARTITIONS:
        Path(partition).mkdir(parents=True, exist_ok=True)
    folders = [SAMPLES / args.version / name for name in args.case or known]
    for folder in folders:
        write_case(folder, known[folder.name])
    command = java(args.version)
    subprocess.run([*command, "Recorder", str(SAMPLES / "schema.sql"), *map(str, folders)], check=True)
    for folder in folders:
        if not any(folder.glob("plan.*")):
            shutil.rmtree(folder)  # This version rejects the statement; the recorder said why.


if __name__ == "__main__":
    main()
