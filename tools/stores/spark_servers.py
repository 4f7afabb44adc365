"""Spark's own History Server and a cluster of several executors, from the installed pyspark."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import kerberos
from harness import FILLERS, LOOPBACK, REPOSITORY, SAMPLES, Site, free_port, listens, request, unpacked

# The fillers, two nightly logs, a tiny one and the rolled one.
APPLICATIONS = FILLERS + 4


@contextmanager
def history_server(
    site: Site, logs: Path, settings: dict[str, str], is_ready: Callable[[int], object], **environment: str
) -> Iterator[int]:
    port = free_port()
    own = {"spark.history.fs.logDirectory": f"file:{logs}", "spark.history.ui.port": str(port), **settings}
    (site.folder / "history.conf").write_text("".join(f"{key} {value}\n" for key, value in own.items()))
    command = ["spark-class", "org.apache.spark.deploy.history.HistoryServer", "--properties-file", "history.conf"]
    with site.server(command, lambda: is_ready(port), SPARK_LOCAL_IP=LOOPBACK, **environment):
        yield port


def history(site: Site) -> None:
    def lists_all(port: int) -> bool:
        return len(json.loads(request(f"http://{LOOPBACK}:{port}/api/v1/applications"))) == APPLICATIONS

    with history_server(site, site.logs, {}, lists_all) as port:
        url = f"http://{LOOPBACK}:{port}"
        site.expect_all("History Server", url, {})
        site.expect_count("a page of its UI", 1, f"{url}/history/filler-0007/SQL/", {})
        site.expect_count("an hour of it", 60, url, {}, "--since=2026-01-01T01:00", "--until=2026-01-01T02:00")
        site.expect_error("an unknown application", "404", f"{url}/history/absent-1/jobs/", {})


def compaction(site: Site) -> None:
    folder = site.roll(unpacked(SAMPLES / "3.5" / "nightly.zstd"), site.folder / "rolled")
    before = site.records(str(folder), {})
    rolling = "spark.history.fs.eventLog.rolling"
    settings = {f"{rolling}.maxFilesToRetain": "4", f"{rolling}.compaction.score.threshold": "0"}
    with history_server(site, folder.parent, settings, lambda _: not any(folder.glob("events_[1-7]_*"))):
        done = site.run(str(folder), {})
    assert any(folder.glob("*.compact")) and done.returncode == 0 and "compacted" in done.stderr, done.stderr
    assert 0 < len(done.stdout.splitlines()) < len(before)
    print(
        f"ok  compacted by the History Server: {len(done.stdout.splitlines())} of {len(before)} records, and a warning"
    )


def history_kerberos(site: Site) -> None:
    # Spark's copy of this filter is built for a renamed servlet package, which its web server does not have.
    name = "org.apache.hadoop.security.authentication.server.AuthenticationFilter"
    jars = site.jars("auth", "org.apache.hadoop:hadoop-auth:3.3.4").split(os.pathsep)
    (site.folder / "conf").mkdir()
    for jar in (jar for jar in jars if "hadoop-auth" in jar or "kerb" in Path(jar).name):
        subprocess.run(["unzip", "-qo", jar, "org/*"], cwd=site.folder / "conf", check=False)
    principal, keytab = f"HTTP/localhost@{kerberos.REALM}", str(site.folder / "service.keytab")
    parameters = {"type": "kerberos", "kerberos.principal": principal, "kerberos.keytab": keytab}
    parameters["kerberos.name.rules"] = "DEFAULT"
    settings = {"spark.ui.filters": name, **{f"spark.{name}.param.{key}": value for key, value in parameters.items()}}
    with kerberos.realm(site) as user:

        def serves_a_log(port: int) -> bool:
            return listens(port) and site.run(f"http://localhost:{port}/history/filler-0007/", user).returncode == 0

        logs = site.folder / "one"
        logs.mkdir()
        (site.logs / "filler-0007").rename(logs / "filler-0007")
        java = {
            "SPARK_CONF_DIR": str(site.folder / "conf"),
            "SPARK_HISTORY_OPTS": "-Djava.security.krb5.conf=krb5.conf",
        }
        with history_server(site, logs, settings, serves_a_log, **java) as port:
            url = f"http://localhost:{port}"
            site.expect_count("History Server with Kerberos", 1, url, user)
            site.expect_error("History Server without a ticket", "kinit", url, kerberos.without_ticket(user))


def cluster(site: Site) -> None:
    (site.logs / "damaged").write_text("no log\n")
    (site.folder / "ddl").mkdir()
    (site.folder / "ddl" / "numbers.sql").write_text(
        "CREATE TABLE ods.numbers (id BIGINT, twice BIGINT) LOCATION 'file:/tmp/bikes/numbers';"
    )
    flags = ["--schema", str(site.folder / "ddl")]
    local = site.run(str(site.logs), {}, *flags)

    (site.folder / "own-log").mkdir()
    submit = ["spark-submit", "--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false"]
    submit += ["--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.compress=false"]
    submit += [
        "--conf",
        f"spark.eventLog.dir={site.folder}/own-log",
        "--conf",
        "spark.scheduler.minRegisteredResourcesRatio=1",
    ]
    job = [str(REPOSITORY / "contrib" / "unplan_spark.py"), "logs", "--out", "out", "--unplan", str(site.binary)]
    environment = {**os.environ, "SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": "localhost"}
    done = subprocess.run(
        [*submit, *job, *flags], cwd=site.folder, env=environment, capture_output=True, text=True, check=False
    )

    said = done.stdout + done.stderr
    assert done.returncode == local.returncode == 2 and "logs/damaged" in said, said[-4000:]
    saved = "".join(part.read_text(encoding="utf-8") for part in sorted((site.folder / "out").glob("part-*")))
    assert saved == local.stdout and "ods.numbers" in saved
    own_logs = (path for path in (site.folder / "own-log").rglob("[!.]*") if path.is_file())
    events = [json.loads(line) for path in own_logs for line in path.read_text(encoding="utf-8").splitlines()]
    executors = {event["Task Info"]["Executor ID"] for event in events if event["Event"] == "SparkListenerTaskEnd"}
    assert len(executors) == 2, executors
    print(
        f"ok  PySpark job on {len(executors)} executors: {saved.count(chr(10))} records, byte for byte as on one machine"
    )
