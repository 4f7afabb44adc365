"""Records whole event logs from whichever pyspark is installed (2.4 to 4.x, Python 3.7 or later).

python tools/spark/record_event_logs.py samples/eventlogs/3.5 nightly.zstd tiny.lz4 tiny.lzf

Each name is an application of applications.py and one of Spark's codecs. Every event is kept. The machine's
environment and paths are taken out, and Spark's own codec then stores the log again.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import applications
import session
from applications import ROOT
from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
KEPT_PROPERTIES = (
    "spark.sql.execution.",
    "spark.sql.catalog.",
    "sql.streaming.",
    "spark.job.description",
    "fs.defaultFS",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("logs", nargs="+", metavar="APPLICATION.CODEC")
    parser.add_argument("--jars", help="comma-separated jars of table formats")
    options = parser.parse_args()
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    os.environ.update(session.ENVIRONMENT)
    if options.jars:
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"--driver-class-path {options.jars.replace(',', ':')} pyspark-shell"
    if ROOT.exists():
        sys.exit(f"{ROOT} exists. The recorder needs that path, and removes only what it made itself.")

    recorded: dict[str, tuple[Any, list[str]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for log in options.logs:
            name, codec = log.split(".")
            if name not in recorded:
                recorded[name] = run(name)
            store(*recorded[name], out / log, codec)


def run(name: str) -> tuple[Any, list[str]]:
    """Runs an application, and gives its JVM and the lines of its log."""
    (ROOT / "events").mkdir(parents=True)
    try:
        own = {
            "spark.master": "local[1]",
            "spark.app.name": name,
            "spark.sql.warehouse.dir": f"{ROOT}/warehouse",
            "spark.eventLog.dir": f"{ROOT}/events",
        }
        builder = SparkSession.Builder()
        for key, value in {**session.SETTINGS, **own, **applications.SETTINGS.get(name, {})}.items():
            builder = builder.config(key, value)
        spark = builder.getOrCreate()
        jvm = spark._jvm
        try:
            spark.sparkContext.setLogLevel("OFF")
            applications.APPLICATIONS[name](spark)
        finally:
            spark.stop()
        log = next(path for path in (ROOT / "events").iterdir() if not path.name.startswith("."))
        return jvm, [scrub(line) for line in log.read_text(encoding="utf-8").splitlines()]
    finally:
        shutil.rmtree(ROOT)


def scrub(line: str) -> str:
    for path, neutral in ((HERE, "/jobs"), (sys.prefix, "/python"), (Path.cwd(), "/jobs")):
        line = line.replace(str(path), neutral)
    event = json.loads(line)
    is_environment = event["Event"] == "SparkListenerEnvironmentUpdate"
    for key, value in event.items():
        if isinstance(value, dict) and (is_environment or key in ("Properties", "modifiedConfigs")):
            event[key] = {name: text for name, text in value.items() if name.startswith(KEPT_PROPERTIES)}
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")) + "\n"


def store(jvm: Any, lines: list[str], path: Path, codec_name: str) -> None:
    codecs = getattr(getattr(jvm.org.apache.spark.io, "CompressionCodec$"), "MODULE$")
    codec = codecs.createCodec(jvm.org.apache.spark.SparkConf(), codec_name)
    stream = codec.compressedOutputStream(jvm.java.io.FileOutputStream(str(path)))
    stream.write("".join(lines).encode())
    stream.close()


if __name__ == "__main__":
    main()
