"""Cuts the events of one case out of a running application's event log."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

HEADER = ("SparkListenerLogStart", "SparkListenerApplicationStart")
UPDATE = "SQLAdaptiveExecutionUpdate"
KEPT = (
    "SQLExecutionStart",
    "SQLExecutionEnd",
    UPDATE,
    ".CreateTableEvent",
    ".DropTableEvent",
    "QueryStartedEvent",
    "QueryProgressEvent",
    "QueryTerminatedEvent",
)


class EventLog:
    def __init__(self, spark: Any, folder: Path) -> None:
        self.bus = spark.sparkContext._jsc.sc().listenerBus()
        self.path = next(folder.glob("*.inprogress"))
        self.offset = 0
        events = self.new_events()
        self.header = [event for event in events if event["Event"] in HEADER] + catalog_settings(events)

    def new_events(self) -> list[dict[str, Any]]:
        """The events logged since the last call."""
        self.bus.waitUntilEmpty(60_000)
        with self.path.open("rb") as log:
            log.seek(self.offset)
            whole_lines = log.read().rpartition(b"\n")[0]
        self.offset += len(whole_lines)
        return [json.loads(line) for line in whole_lines.split(b"\n") if line]

    def excerpt(self) -> str:
        """A small log of what ran since the last call: no task events, metrics, call stacks or superseded plans."""
        events = [event for event in self.new_events() if event["Event"].endswith(KEPT)]
        last_update = {event["executionId"]: event for event in events if event["Event"].endswith(UPDATE)}
        kept = [e for e in events if not e["Event"].endswith(UPDATE) or last_update[e["executionId"]] is e]
        for event in kept:
            if "details" in event:
                event["details"] = ""
            if "sparkPlanInfo" in event:
                drop_metrics(event["sparkPlanInfo"])
        lines = (json.dumps(event, ensure_ascii=False, separators=(",", ":")) for event in self.header + kept)
        return "\n".join(lines) + "\n"


def catalog_settings(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The environment with only the classes of its catalogs, if it has any."""
    name = "SparkListenerEnvironmentUpdate"
    settings = next(event for event in events if event["Event"] == name)["Spark Properties"]
    classes = {key: value for key, value in settings.items() if key.rpartition(".")[0] == "spark.sql.catalog"}
    return [{"Event": name, "Spark Properties": classes}] if classes else []


def drop_metrics(node: dict[str, Any]) -> None:
    node["metrics"] = []
    for child in node["children"]:
        drop_metrics(child)
