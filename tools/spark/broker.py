"""A Kafka broker on the loopback address, for as long as a recording takes."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import maven

PROPERTIES = """process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:19093
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:19092,CONTROLLER://127.0.0.1:19093
offsets.topic.replication.factor=1
log.dirs=kafka
"""


@contextmanager
def running() -> Iterator[None]:
    """Keeps its data in the working folder. Kafka's clients wait for it to come up."""
    java = ["java", "-cp", os.pathsep.join(maven.classpath(["org.apache.kafka:kafka_2.13:4.1.1"]))]
    Path("kafka.properties").write_text(PROPERTIES)
    storage = ["kafka.tools.StorageTool", "format", "-t", "c2FtcGxlcy1jbHVzdGVyMQ", "-c", "kafka.properties"]
    subprocess.run(java + storage, check=True)
    broker = subprocess.Popen([*java, "kafka.Kafka", "kafka.properties"])
    try:
        yield
    finally:
        broker.terminate()
        broker.wait()
