"""Runs a suite under OpenLineage's Spark listener, and scores its column lineage against the cases' own.

python tools/spark/openlineage.py --suite iceberg
"""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from typing import Any

import pyspark
import record
import session
import suite
from events import EventLog

VERSION = "1.53.0"
EVENTS = session.WAREHOUSE / "openlineage.jsonl"
SETTINGS = {
    "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
    "spark.openlineage.transport.type": "file",
    "spark.openlineage.transport.location": str(EVENTS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", required=True)
    folder = record.HERE / "suites" / parser.parse_args().suite
    scala = "2.13" if suite.release(pyspark.__version__) >= (4, 0) else "2.12"
    listener = f"io.openlineage:openlineage-spark_{scala}:{VERSION}"
    tally: Counter[str] = Counter()
    with session.workspace(), record.servers(folder), session.start(folder, SETTINGS, [listener]) as spark:
        log = EventLog(spark, session.WAREHOUSE / "events")
        for case in suite.cases(folder):
            EVENTS.write_text("")
            try:
                record.record(case, session.fresh(spark), log)
            except Exception:  # noqa: BLE001 (what Spark rejects is no case)
                print(f"{case.name}: not run")
                continue
            reported = columns([json.loads(line) for line in EVENTS.read_text().splitlines()])
            for line in case.notes("expect"):
                target, sources = line.split(" <-")
                wanted = {short(source) for source in sources.split(",") if source}
                # The listener reports writes only, and a column without sources has no entry to judge.
                if wanted and not target.startswith("(query)"):
                    found = reported.get(short(target), set())
                    # It lists a column that is carried over as its own source, which is a convention and no fault.
                    verdict = "exact" if wanted in (found, found - {short(target)}) else "wrong" if found else "missing"
                    tally[verdict] += 1
                    print(f"{case.name}: {short(target)} {verdict} {sorted(found)}")
    print(dict(tally))


def short(name: str) -> str:
    """`table.column`, as the listener names a table by its location."""
    return ".".join(re.split(r"[./]", name.strip().lower())[-2:])


def columns(events: list[dict[str, Any]]) -> dict[str, set[str]]:
    """The sources of each column over all events, without those that only filter, join, group or sort."""
    found: dict[str, set[str]] = {}
    for output in (output for event in events for output in event.get("outputs", [])):
        for column, lineage in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items():
            sources = found.setdefault(short(f"{output['name']}.{column}"), set())
            for field in lineage["inputFields"]:
                steps = field.get("transformations") or [{"type": "DIRECT"}]
                if any(step["type"] == "DIRECT" for step in steps):
                    sources.add(short(f"{field['name']}.{field['field']}"))
    return found


if __name__ == "__main__":
    main()
