#!/usr/bin/env python3
"""Check unplan against a real JobManager and HistoryServer, started on this machine's loopback address."""

import argparse
import http.client
import json
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from flink import ROOT, VERSIONS, java

SCHEMA = """CREATE DATABASE check_db;
CREATE TABLE check_db.orders (shop INT, price DOUBLE, amount INT) WITH ('connector'='datagen', 'number-of-rows'='5');
CREATE TABLE check_db.shops (id INT, name STRING) WITH ('connector'='datagen', 'number-of-rows'='5');
CREATE TABLE check_db.endless (level INT, message STRING) WITH ('connector'='datagen', 'rows-per-second'='1');
CREATE TABLE check_db.totals (shop INT, revenue DOUBLE, label STRING) WITH ('connector'='blackhole');
CREATE TABLE check_db.alerts (line STRING) WITH ('connector'='blackhole');
"""

# What each job of Cluster.java means, in the order in which they start. The last is still running.
TOTALS = {
    "check_db.totals.shop": ["check_db.orders.shop"],
    "check_db.totals.revenue": ["check_db.orders.amount", "check_db.orders.price"],
    "check_db.totals.label": ["check_db.shops.name"],
}
METERS: dict[str, list[str]] = {}
ALERTS = {"check_db.alerts.line": ["check_db.endless.message"]}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def jobs(url: str, count: int) -> list[dict[str, Any]]:
    """The server's jobs, oldest first, once it has `count` that are past their setup."""
    for _ in range(300):
        try:
            with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)) as server:
                server.request("GET", "/jobs/overview")
                listed = [job for job in json.load(server.getresponse())["jobs"] if job["state"] != "INITIALIZING"]
            if len(listed) == count:
                return sorted(listed, key=lambda job: job["start-time"])
        except (OSError, ValueError, http.client.HTTPException):
            pass  # It is still starting.
        time.sleep(0.2)
    raise SystemExit(f"{url} never listed {count} jobs")


def lineage(binary: Path, schema: Path, *inputs: str) -> list[dict[str, list[str]]]:
    """For each job, the sources of its complete columns."""
    command = [str(binary), "lineage", "--format", "jsonl", "--schema", str(schema), *inputs]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [
        {
            f"{column['targetTable']}.{column['targetColumn']}": sorted(
                f"{source['sourceTable']}.{source['sourceColumn']}" for source in column["sourceColumns"]
            )
            for output in json.loads(line)["outputs"]
            for column in output["columns"]
            if column["status"] == "complete"
        }
        for line in lines
    ]


def check(binary: Path, folder: Path, manager: str, history: str) -> bool:
    first = jobs(manager, 3)[0]["jid"]
    jobs(history, 2)
    archived = next(file for file in (folder / "archive").rglob(first) if file.is_file())
    checks = {
        "JobManager": (manager, [TOTALS, METERS, ALERTS]),
        "its list of jobs": (f"{manager}/jobs/overview", [TOTALS, METERS, ALERTS]),
        "a job's plan": (f"{manager}/jobs/{first}/plan", [TOTALS]),
        "a job's page": (f"{manager}/#/job/completed/{first}/overview", [TOTALS]),
        "HistoryServer": (history, [TOTALS, METERS]),
        "an archived job's file": (str(archived), [TOTALS]),
    }
    passed = True
    for name, (source, expected) in checks.items():
        found = lineage(binary, folder / "schema.sql", source)
        print(f"ok      {name}" if found == expected else f"FAILED  {name}: {found}")
        passed &= found == expected
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", choices=VERSIONS)
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "debug" / "unplan", help="the binary to check")
    args = parser.parse_args()

    ports = [str(free_port()), str(free_port())]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schema.sql").write_text(SCHEMA, encoding="utf-8")
        command = [*java(args.version), "Cluster", str(folder / "schema.sql"), name, *ports]
        # Leaving the block closes the cluster's input, which ends it.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cluster:
            if cluster.stdout is None or "ready\n" not in cluster.stdout:
                raise SystemExit("the cluster did not start")
            return 0 if check(args.bin, folder, *(f"http://127.0.0.1:{port}" for port in ports)) else 1


if __name__ == "__main__":
    raise SystemExit(main())
