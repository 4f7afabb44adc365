"""DataFrame programs. Each function is a case, and its docstring holds the lineage that it means."""

from typing import Any

from pyspark.sql import functions as F


def _balances(orders: Any) -> Any:
    return orders.selectExpr("id + 200 AS id", "amt + fee AS amt", "status AS note", "region")


def write_to_append(spark: Any) -> None:
    """
    expect: lake.mart.balances_cow.id <- lake.shop.orders.id
    expect: lake.mart.balances_cow.amt <- lake.shop.orders.amt, lake.shop.orders.fee
    expect: lake.mart.balances_cow.note <- lake.shop.orders.status
    expect: lake.mart.balances_cow.region <- lake.shop.orders.region
    """
    _balances(spark.table("lake.shop.orders")).writeTo("lake.mart.balances_cow").append()


def write_to_overwrite(spark: Any) -> None:
    """
    expect: lake.mart.balances_cow.id <- lake.shop.orders.id
    expect: lake.mart.balances_cow.amt <- lake.shop.orders.amt, lake.shop.orders.fee
    expect: lake.mart.balances_cow.note <- lake.shop.orders.status
    expect: lake.mart.balances_cow.region <- lake.shop.orders.region
    """
    european = F.col("region") == "EU"
    _balances(spark.table("lake.shop.orders")).where(european).writeTo("lake.mart.balances_cow").overwrite(european)


def write_to_create(spark: Any) -> None:
    """
    expect: lake.mart.fees.id <- lake.shop.orders.id
    expect: lake.mart.fees.charge <- lake.shop.orders.fee
    """
    fees = spark.table("lake.shop.orders").selectExpr("id", "fee * 2 AS charge")
    fees.writeTo("lake.mart.fees").using("iceberg").createOrReplace()


def path_to_path(spark: Any) -> None:
    """
    expect: lake.mart.balances_cow.id <- lake.shop.orders.id
    expect: lake.mart.balances_cow.amt <- lake.shop.orders.amt, lake.shop.orders.fee
    expect: lake.mart.balances_cow.note <- lake.shop.orders.status
    expect: lake.mart.balances_cow.region <- lake.shop.orders.region
    """
    orders = spark.read.format("iceberg").load("/tmp/lake/iceberg/shop/orders")
    _balances(orders).write.format("iceberg").mode("append").save("/tmp/lake/iceberg/mart/balances_cow")


def stream_to_table(spark: Any) -> None:
    """
    expect: lake.mart.balances_cow.id <- lake.shop.orders.id
    expect: lake.mart.balances_cow.amt <- lake.shop.orders.amt, lake.shop.orders.fee
    expect: lake.mart.balances_cow.note <- lake.shop.orders.status
    expect: lake.mart.balances_cow.region <- lake.shop.orders.region
    """
    writer = _balances(spark.readStream.table("lake.shop.orders")).writeStream.trigger(availableNow=True)
    writer.format("iceberg").option("checkpointLocation", "/tmp/lake/checkpoint").toTable(
        "lake.mart.balances_cow"
    ).awaitTermination()


def compaction(spark: Any) -> None:
    spark.sql(
        "CALL lake.system.rewrite_data_files(table => 'mart.balances_mor', options => map('rewrite-all', 'true'))"
    )
