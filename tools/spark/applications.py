"""The applications whose whole event logs are in samples/eventlogs. Each runs in a Spark of its own."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

# Plans print this path, so it is the same on every machine.
ROOT = Path("/tmp/bikes")

RIDES = "(1, 10, 'ann', 12.5, '2026-03-01'), (2, 10, 'bo', 3.0, '2026-03-01'), (3, 20, 'ann', 40.0, '2026-03-02')"
RIDE_COLUMNS = "ride_id INT, station_id INT, rider STRING, minutes DOUBLE, day STRING"


def tiny(spark: Any) -> None:
    """One write and one read, for the tests of codecs and layouts."""
    spark.range(3).selectExpr("id", "id * 2 AS twice").coalesce(1).write.parquet(f"{ROOT}/numbers")
    spark.read.parquet(f"{ROOT}/numbers").selectExpr("twice + 1 AS odd").collect()


def nightly(spark: Any) -> None:
    """A batch job. Every result is collected, as notebooks and the SQL shell do."""

    def run(*statements: str) -> None:
        for statement in statements:
            spark.sql(statement).collect()

    run(
        "CREATE DATABASE raw",
        "CREATE DATABASE mart",
        f"CREATE TABLE raw.rides ({RIDE_COLUMNS}) USING parquet PARTITIONED BY (day)",
        "CREATE TABLE raw.stations (station_id INT, name STRING, docks INT) USING parquet",
        "CREATE TABLE raw.repairs (station_id INT, cost DOUBLE) USING parquet",
        "CREATE TABLE mart.usage (station STRING, minutes DOUBLE) USING parquet",
        f"INSERT INTO raw.rides VALUES {RIDES}",
        "INSERT INTO raw.stations VALUES (10, 'Quay', 12), (20, 'Park', 8)",
        "INSERT INTO raw.repairs VALUES (10, 5.0)",
        "SET spark.sql.autoBroadcastJoinThreshold = -1",
        "CREATE TEMPORARY VIEW long_rides AS SELECT * FROM raw.rides WHERE minutes > 10",
        "CREATE TABLE mart.riders USING parquet AS SELECT rider, sum(minutes) AS total FROM long_rides GROUP BY rider",
    )
    spark.sql("SHOW TABLES IN raw").show()

    # The same text twice is two runs.
    usage = "INSERT OVERWRITE TABLE mart.usage SELECT name, minutes FROM raw.rides JOIN raw.stations USING (station_id)"
    run(usage, usage)

    # No repair costs that much, so adaptive execution drops the join and its table.
    run(
        "CREATE TABLE mart.upkeep USING parquet AS SELECT s.name, r.cost FROM raw.stations s "
        "LEFT JOIN (SELECT * FROM raw.repairs WHERE cost * 2 > 1000) r ON s.station_id = r.station_id"
    )
    with suppress(Exception):
        run("INSERT INTO mart.usage SELECT CAST(assert_true(docks > 10) AS STRING), docks FROM raw.stations")

    # A path is written, and one of its partitions read back.
    staged = spark.table("raw.rides").selectExpr("upper(rider) AS who", "minutes", "station_id", "day")
    staged.write.partitionBy("day").mode("overwrite").parquet(f"{ROOT}/stage")
    spark.read.parquet(f"{ROOT}/stage/day=2026-03-01").select("who").write.json(f"{ROOT}/names")

    # A path is written, and only afterwards shown to be a table's location.
    spark.table("raw.stations").selectExpr("name", "docks * 2 AS bikes").write.parquet(f"{ROOT}/fleet")
    run(f"CREATE TABLE mart.fleet USING parquet LOCATION '{ROOT}/fleet'", "SELECT max(bikes) AS most FROM mart.fleet")

    # The header is read once to infer the schema.
    (ROOT / "fares.csv").write_text("zone,fare\nA,2\n")
    spark.read.csv(f"{ROOT}/fares.csv", header=True).select("fare").collect()

    # The names are the same on both sides of the RDD, and the values are swapped.
    swapped = spark.table("mart.riders").rdd.map(lambda row: (str(row.total), float(len(row.rider))))
    spark.createDataFrame(swapped, "rider STRING, total DOUBLE").write.parquet(f"{ROOT}/swapped")

    # A table is made anew with other columns.
    run(
        "SELECT rider FROM mart.riders",
        "DROP TABLE mart.riders",
        "CREATE TABLE mart.riders USING parquet AS SELECT rider, ride_id AS last_ride FROM raw.rides",
        "SELECT last_ride FROM mart.riders",
    )


def streams(spark: Any) -> None:
    """Two streams of three micro-batches each: one into files, and one into a function."""
    (ROOT / "docks").mkdir()
    for batch in range(3):
        file = ROOT / "docks" / f"reading-{batch}.json"
        file.write_text(json.dumps({"station_id": 10 + batch, "free": batch}) + "\n")
        os.utime(file, (file.stat().st_mtime - 10 + batch,) * 2)
    readings = spark.readStream.schema("station_id INT, free INT").option("maxFilesPerTrigger", 1).json(f"{ROOT}/docks")
    status = readings.selectExpr("station_id", "free = 0 AS full")
    writers = {
        "status": status.writeStream.format("parquet").option("path", f"{ROOT}/status"),
        "copies": status.writeStream.foreachBatch(lambda rows, _: rows.write.mode("append").json(f"{ROOT}/copies")),
    }
    for name, writer in writers.items():
        query = writer.queryName(name).option("checkpointLocation", f"{ROOT}/checkpoints/{name}").start()
        query.processAllAvailable()
        query.stop()


def topics(spark: Any) -> None:
    """A stream from Kafka into files. Needs the connector in `--jars`, and a broker's address in KAFKA_SERVER."""
    server = {"kafka.bootstrap.servers": os.environ["KAFKA_SERVER"]}
    rows = spark.range(2).selectExpr("to_json(named_struct('free', id)) AS value")
    rows.write.format("kafka").options(topic="docks", **server).save()
    options = {"subscribe": "docks", "startingOffsets": "earliest", "maxOffsetsPerTrigger": 1, **server}
    readings = spark.readStream.format("kafka").options(**options).load()
    free = readings.selectExpr("get_json_object(CAST(value AS STRING), '$.free') AS free", "timestamp AS seen")
    query = free.writeStream.option("checkpointLocation", f"{ROOT}/checkpoint").start(f"{ROOT}/free")
    query.processAllAvailable()
    query.stop()


def busy(spark: Any) -> None:
    """Thousands of tasks for a few statements, as on a real cluster. The benchmark reads it."""
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    spark.conf.set("spark.sql.shuffle.partitions", "2000")
    spark.range(0, 400_000, 1, 8).selectExpr("id", "id % 5000 AS rider", "id % 97 AS minutes").write.parquet(
        f"{ROOT}/r"
    )
    rides = spark.read.parquet(f"{ROOT}/r")
    totals = rides.groupBy("rider").sum("minutes").toDF("rider", "total")
    for _ in range(2):
        totals.join(rides, "rider").selectExpr("max(minutes / total) AS share").collect()
        rides.groupBy("id").count().selectExpr("sum(count) AS rides").collect()


def lakehouse(spark: Any) -> None:
    """Delta and Iceberg tables. Needs both runtimes in `--jars`."""
    spark.sql(f"CREATE TABLE rides ({RIDE_COLUMNS}) USING parquet")
    spark.sql(f"INSERT INTO rides VALUES {RIDES}")
    second_ride, update = "SELECT * FROM rides WHERE ride_id = 2", "UPDATE SET total = s.station_id"
    for table, provider in (("totals", "delta"), ("ice.mart.totals", "iceberg")):
        for statement in (
            f"CREATE TABLE {table} USING {provider} AS SELECT rider, sum(minutes) AS total FROM rides GROUP BY rider",
            f"INSERT INTO {table} SELECT day, minutes * 60 FROM rides",
            f"MERGE INTO {table} t USING ({second_ride}) s ON t.rider = s.rider WHEN MATCHED THEN {update}",
            f"SELECT max(total) AS most FROM {table}",
        ):
            spark.sql(statement).collect()
    spark.table("rides").select("ride_id").write.parquet(f"{ROOT}/ids")
    spark.read.parquet(f"{ROOT}/ids").selectExpr("ride_id + 1 AS next").write.format("delta").save(f"{ROOT}/next_ids")


APPLICATIONS = {application.__name__: application for application in (tiny, nightly, streams, topics, busy, lakehouse)}

SETTINGS = {
    "lakehouse": {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": f"{ROOT}/iceberg",
    }
}
