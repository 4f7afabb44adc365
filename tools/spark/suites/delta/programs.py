"""DataFrame programs. Each function is a case, and its docstring holds the lineage that it means."""

from typing import Any

from pyspark.sql import functions as F


def _balances(orders: Any) -> Any:
    return orders.selectExpr("id + 200 AS id", "amt + fee AS amt", "status AS note", "region")


def write_to_append(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <- shop.orders.id
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <- shop.orders.status
    expect: mart.balances_cow.region <- shop.orders.region
    """
    _balances(spark.table("shop.orders")).writeTo("mart.balances_cow").append()


def write_to_overwrite(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <- shop.orders.id
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <- shop.orders.status
    expect: mart.balances_cow.region <- shop.orders.region
    """
    european = F.col("region") == "EU"
    _balances(spark.table("shop.orders")).where(european).writeTo("mart.balances_cow").overwrite(european)


def write_to_create(spark: Any) -> None:
    """
    expect: mart.fees.id <- shop.orders.id
    expect: mart.fees.charge <- shop.orders.fee
    """
    fees = spark.table("shop.orders").selectExpr("id", "fee * 2 AS charge")
    fees.writeTo("mart.fees").using("delta").createOrReplace()


def path_to_path(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <- shop.orders.id
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <- shop.orders.status
    expect: mart.balances_cow.region <- shop.orders.region
    """
    orders = spark.read.format("delta").load("/tmp/lake/shop.db/orders")
    _balances(orders).write.format("delta").mode("append").save("/tmp/lake/mart.db/balances_cow")


def stream_to_table(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <- shop.orders.id
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <- shop.orders.status
    expect: mart.balances_cow.region <- shop.orders.region
    """
    writer = _balances(spark.readStream.table("shop.orders")).writeStream.trigger(availableNow=True)
    writer.format("delta").option("checkpointLocation", "/tmp/lake/checkpoint").toTable(
        "mart.balances_cow"
    ).awaitTermination()


def _table(spark: Any, name: str) -> Any:
    # Delta's Python package comes inside its jar, so it can be imported only once Spark has started.
    from delta.tables import DeltaTable

    return DeltaTable.forPath(spark, name) if name.startswith("/") else DeltaTable.forName(spark, name)


def api_merge(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <- shop.orders.id
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <-
    expect: mart.balances_cow.region <- shop.orders.region
    """
    merge = _table(spark, "mart.balances_cow").alias("t").merge(spark.table("shop.orders").alias("s"), "t.id = s.id")
    merge = merge.whenMatchedUpdate(set={"amt": "s.amt"})
    merge.whenNotMatchedInsert(values={"id": "s.id", "amt": "s.fee", "region": "s.region"}).execute()


def stream_foreach_merge(spark: Any) -> None:
    """
    expect: mart.balances_cow.id <-
    expect: mart.balances_cow.amt <- shop.orders.amt, shop.orders.fee
    expect: mart.balances_cow.note <-
    expect: mart.balances_cow.region <-
    """

    def upsert(batch: Any, _: int) -> None:
        merge = _table(batch.sparkSession, "mart.balances_cow").alias("t").merge(batch.alias("s"), "t.id = s.id")
        merge.whenMatchedUpdate(set={"amt": "s.gross"}).execute()

    orders = spark.readStream.table("shop.orders").selectExpr("id", "amt + fee AS gross")
    writer = orders.writeStream.trigger(availableNow=True).option("checkpointLocation", "/tmp/lake/upserts")
    writer.foreachBatch(upsert).start().awaitTermination()


def api_update_by_path(spark: Any) -> None:
    """
    expect: mart.balances_mor.id <-
    expect: mart.balances_mor.amt <-
    expect: mart.balances_mor.note <- mart.balances_mor.region
    expect: mart.balances_mor.region <-
    """
    _table(spark, "/tmp/lake/mart.db/balances_mor").update("id > 2", {"note": "upper(region)"})


def api_delete(spark: Any) -> None:
    _table(spark, "mart.balances_cow").delete("id = 201")


def compaction(spark: Any) -> None:
    spark.sql("OPTIMIZE mart.balances_mor")
