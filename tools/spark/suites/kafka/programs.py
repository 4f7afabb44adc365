"""DataFrame programs. Each function is a case, and its docstring holds the lineage that it means."""

from typing import Any

from pyspark.sql import functions as F

OPTIONS = {"kafka.bootstrap.servers": "127.0.0.1:19092", "kafka.ssl.key.password": "canary-kafka-password"}


def _clicks(reader: Any) -> Any:
    records = reader.format("kafka").options(subscribe="clicks", startingOffsets="earliest", **OPTIONS).load()
    page = F.from_json(F.col("value").cast("string"), "page STRING")["page"]
    return records.select(
        F.col("key").cast("string").alias("visitor"), page.alias("page"), F.col("timestamp").alias("seen")
    )


def _once(rows: Any, name: str) -> Any:
    return rows.writeStream.trigger(availableNow=True).option("checkpointLocation", f"/tmp/lake/checkpoints/{name}")


def batch_write(spark: Any) -> None:
    """
    expect: clicks.key <- mart.visits.visitor
    expect: clicks.value <- mart.visits.page
    """
    records = spark.table("mart.visits").selectExpr("visitor AS key", "to_json(struct(page)) AS value")
    records.write.format("kafka").options(topic="clicks", **OPTIONS).save()


def batch_read(spark: Any) -> Any:
    """
    expect: (query).visitor <- clicks.key
    expect: (query).page <- clicks.value
    expect: (query).seen <- clicks.timestamp
    """
    return _clicks(spark.read)


def stream_to_topic(spark: Any) -> None:
    """
    expect: pages.key <- clicks.value
    expect: pages.value <- clicks.key
    """
    swapped = _clicks(spark.readStream).selectExpr("page AS key", "upper(visitor) AS value")
    _once(swapped, "topic").format("kafka").options(topic="pages", **OPTIONS).start().awaitTermination()


def stream_to_table(spark: Any) -> None:
    """
    expect: mart.clicks.visitor <- clicks.key
    expect: mart.clicks.page <- clicks.value
    expect: mart.clicks.seen <- clicks.timestamp
    """
    clicks = _clicks(spark.readStream).withWatermark("seen", "1 hour").dropDuplicates(["visitor", "seen"])
    _once(clicks, "table").toTable("mart.clicks").awaitTermination()


def stream_foreach_batch(spark: Any) -> None:
    """
    expect: mart.page_counts.page <- clicks.value
    expect: mart.page_counts.visitors <- clicks.key
    """

    def count_visitors(batch: Any, _: int) -> None:
        batch.groupBy("page").agg(F.countDistinct("visitor")).write.insertInto("mart.page_counts")

    _once(_clicks(spark.readStream), "batches").foreachBatch(count_visitors).start().awaitTermination()
