#!/usr/bin/env python3
"""Record the plans and logs of samples/pipeline from the SQL there, with the engines' own recorders.

tools/graph/record_pipeline.py flink
tools/graph/record_pipeline.py hive --jdk /path/to/jdk8
tools/graph/record_pipeline.py spark        # with pyspark installed
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parent.parent
SAMPLE = TOOLS.parent / "samples" / "pipeline"
# Plans print this path, so it is the same on every machine.
ROOT = Path("/tmp/shop")
FLINK, HIVE = "1.20", "3.1.3"
SALES = "1,7f3a,north,12.5,2026-03-01\n2,91bc,south,140.0,2026-03-01\n3,7f3a,north,35.0,2026-03-02\n"


def recorder(engine: str, module: str) -> Any:
    sys.path.insert(0, str(TOOLS / engine))
    return importlib.import_module(module)


def statements(path: Path) -> list[str]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("--")]
    return [statement.strip() for statement in " ".join(lines).split(";") if statement.strip()]


def record_flink() -> None:
    folder = SAMPLE / "flink"
    with tempfile.TemporaryDirectory() as case:
        shutil.copy(folder / "land_orders.sql", Path(case, "query.sql"))
        subprocess.run([*recorder("flink", "flink").java(FLINK), "Recorder", folder / "schema.sql", case], check=True)
        shutil.copy(Path(case, "plan.explain.txt"), folder / "land_orders.txt")


def record_hive(jdk: Path, cache: Path) -> None:
    hive, folder = recorder("hive", "record"), SAMPLE / "hive"
    jars = cache / HIVE / "jars"
    if not jars.exists():
        hive.fetch_jars(HIVE, jars)
    setup = [*statements(folder / "schema.sql"), "SET hive.execution.engine=tez", "SET hive.explain.user=false"]
    [query] = statements(folder / "build_sales.sql")
    steps = [*(("run", sql) for sql in setup), ("rows", f"EXPLAIN EXTENDED {query}", str(folder / "build_sales.txt"))]
    result = hive.run_hive(steps, jdk, jars, ROOT)
    if result.returncode:
        sys.exit(result.stdout)


def record_spark() -> None:
    logs, folder = recorder("spark", "record_event_logs"), SAMPLE / "spark"
    os.environ.update(logs.session.ENVIRONMENT)
    logs.ROOT = ROOT
    for number, floor in enumerate(("0", "20"), start=1):

        def application(spark: Any, floor: str = floor) -> None:
            (ROOT / "sales").mkdir()
            (ROOT / "sales" / "000000_0").write_text(SALES, encoding="utf-8")
            for sql in statements(folder / "schema.sql") + statements(folder / "daily_revenue.sql"):
                spark.sql(sql.replace("${floor}", floor))

        logs.applications.APPLICATIONS["daily_revenue"] = application
        logs.store(*logs.run("daily_revenue"), folder / f"daily_revenue-{number}.zstd", "zstd")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", choices=("flink", "hive", "spark"))
    parser.add_argument("--jdk", type=Path, help="the JDK 8 that runs Hive")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "unplan" / "hive", help="for its jars")
    args = parser.parse_args()
    if args.engine == "hive" and not args.jdk:
        parser.error("Hive needs --jdk")
    if ROOT.exists():
        sys.exit(f"{ROOT} exists. The recorder needs that path, and removes only what it made itself.")
    try:
        if args.engine == "flink":
            record_flink()
        elif args.engine == "hive":
            record_hive(args.jdk, args.cache.resolve())
        else:
            record_spark()
    finally:
        shutil.rmtree(ROOT, ignore_errors=True)


if __name__ == "__main__":
    main()
