"""Sends the samples to a real Marquez twice, and reads its column lineage and runs back.

Usage: check_marquez.py JAR POSTGRES, where JAR is io.github.marquezproject:marquez-api from Maven Central and POSTGRES
is the folder of `initdb` and `postgres`. PostgreSQL does not run as root, so root runs it as `postgres`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from common import expect, free_port, lines, request, running, unplan

INPUTS = ["samples/eventlogs/3.5/nightly.zstd", "samples/eventlogs/3.5/streams.zstd"]
# A topic with two names, whose namespace has characters that Marquez replaces.
TOPIC = """
CREATE TABLE clicks (id INT, url STRING)
WITH ('connector' = 'kafka', 'topic' = 'web.clicks', 'properties.bootstrap.servers' = '[broker]:9092');
INSERT INTO web.pages (url, visits) SELECT url, count(id) FROM clicks GROUP BY url;
"""


def configuration(port: int, database_port: int) -> dict[str, Any]:
    connectors = [[{"type": "http", "bindHost": "127.0.0.1", "port": it}] for it in (port, free_port())]
    database = f"jdbc:postgresql://127.0.0.1:{database_port}/postgres"
    return {
        "server": {"applicationConnectors": connectors[0], "adminConnectors": connectors[1]},
        "db": {"driverClass": "org.postgresql.Driver", "url": database, "user": "marquez", "password": "unused"},
        "migrateOnStartup": True,
        "search": {"enabled": False},
    }


def check(url: str, db: Path) -> None:
    export = ["export", "--db", str(db), "--to", "openlineage", "--map-namespace", "hive=hive://metastore:9083"]
    events = lines(unplan(*export))
    for _ in range(2):
        unplan(*export, "--url", url)

    wanted, found = set(), set()
    for output in (output for event in events for output in event["outputs"]):
        for column, field in output["facets"]["columnLineage"]["fields"].items():
            target = f"datasetField:{output['namespace']}:{output['name']}:{column}"
            wanted |= {(target, it["namespace"], it["name"], it["field"]) for it in field["inputFields"]}
    for target in {edge[0] for edge in wanted}:
        nodes = request(f"{url}/api/v1/column-lineage?{urlencode({'nodeId': target, 'depth': 1})}")["graph"]
        sources = [source for node in nodes if node["id"] == target for source in node["data"]["inputFields"]]
        found |= {(target, it["namespace"], it["dataset"], it["field"]) for it in sources}
    expect("column edges", found, wanted)

    runs = {event["run"]["runId"] for event in events}
    parents = {event["run"]["facets"]["parent"]["run"]["runId"] for event in events}
    kept = set()
    for job in request(f"{url}/api/v1/namespaces/default/jobs?limit=1000")["jobs"]:
        kept |= {run["id"] for run in job["latestRuns"]}
    expect("runs", kept - parents, runs)
    print(f"Marquez has all {len(wanted)} column edges and no other, and {len(runs)} runs after two sends")


def main(jar: str, postgres: Path, folder: Path) -> None:
    db, data = folder / "lineage.db", folder / "data"
    (folder / "topic.sql").write_text(TOPIC)
    unplan("ingest", *INPUTS, folder / "topic.sql", "--db", db)
    as_user = []
    if os.geteuid() == 0:
        as_user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
        shutil.chown(folder, "postgres")
    initdb = [*as_user, str(postgres / "initdb"), "-D", str(data), "-U", "marquez", "-A", "trust", "-E", "UTF8", "-N"]
    subprocess.run(initdb, check=True, capture_output=True, cwd=folder)
    port, database_port = free_port(), free_port()
    database = [*as_user, str(postgres / "postgres"), "-D", str(data), "-F", "-p", str(database_port), "-k", ""]
    (folder / "marquez.yml").write_text(json.dumps(configuration(port, database_port)))
    marquez = ["java", "-XX:TieredStopAtLevel=1", "-jar", jar, "server", str(folder / "marquez.yml")]
    with (
        running(database, database_port, folder / "postgres.log"),
        running(marquez, port, folder / "marquez.log") as url,
    ):
        check(url, db)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(sys.argv[2]), Path(temporary))
