"""HDFS: Hadoop's minicluster from Maven Central, open and with Kerberos."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import kerberos
from harness import Site, free_port

PARTS = ("minicluster", "api", "runtime")


@contextmanager
def cluster(site: Site, settings: dict[str, str]) -> Iterator[str]:
    port = free_port()
    url = f"hdfs://localhost:{port}"
    # Small blocks, so that a log spans several.
    blocks = {"dfs.blocksize": "65536", "dfs.namenode.fs-limits.min-block-size": "0", "dfs.replication": "1"}
    everything = {"fs.defaultFS": url, **blocks, **settings}
    properties = (
        f"<property><name>{name}</name><value>{value}</value></property>" for name, value in everything.items()
    )
    (site.folder / "conf").mkdir()
    (site.folder / "conf" / "core-site.xml").write_text(f"<configuration>{''.join(properties)}</configuration>")
    jars = site.jars("hadoop", *(f"org.apache.hadoop:hadoop-client-{part}:3.4.1" for part in PARTS))
    java = ["java", "-Djava.security.krb5.conf=krb5.conf", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jars]
    with site.server([*java, Path(__file__).with_name("MiniHdfs.java"), str(port)], (site.folder / "ready").exists):
        yield url


def hdfs(site: Site) -> None:
    with cluster(site, {}) as url:
        user = {"HADOOP_USER_NAME": "etl"}
        site.expect_all("HDFS folder", f"{url}/history", user)
        configured = {**user, "HADOOP_CONF_DIR": str(site.folder / "conf")}
        site.expect_count("HDFS pattern on fs.defaultFS", 10, "hdfs:///history/filler-000*", configured)
        site.expect_error("HDFS missing", "no such file", f"{url}/absent", user)
        site.expect_error("HDFS forbidden", "Permission denied", f"{url}/private", user)
        done = site.run(f"{url}/running", user)
        assert done.returncode == 0 and (done.stdout or "still being written" in done.stderr), done.stderr
        print(f"ok  HDFS open file: {done.stderr.splitlines()[0]}")


def hdfs_kerberos(site: Site) -> None:
    settings = {
        "hadoop.security.authentication": "kerberos",
        "hadoop.rpc.protection": "privacy",
        "dfs.block.access.token.enable": "true",
        "dfs.data.transfer.protection": "privacy",
        "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{kerberos.REALM}",
        "ignore.secure.ports.for.testing": "true",
    }
    for node in ("namenode", "datanode"):
        settings[f"dfs.{node}.kerberos.principal"] = f"hdfs/localhost@{kerberos.REALM}"
        settings[f"dfs.{node}.keytab.file"] = str(site.folder / "service.keytab")
    with kerberos.realm(site) as user, cluster(site, settings) as url:
        user = {**user, "HADOOP_CONF_DIR": str(site.folder / "conf")}
        site.expect_all("HDFS with Kerberos", f"{url}/history", user)
        site.expect_error("HDFS without a ticket", "kinit", f"{url}/history", kerberos.without_ticket(user))
