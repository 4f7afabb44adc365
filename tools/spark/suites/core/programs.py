"""DataFrame programs. Each function is a case, and its docstring holds the lineage that it means."""

from typing import Any

from pyspark.sql import functions as F


def python_udf(spark: Any) -> Any:
    """
    expect: (query).store_id <- retail.stores.store_id
    expect: (query).badge <- retail.stores.manager, retail.stores.city
    """
    badge = F.udf(lambda who, where: f"{who} of {where}")
    return spark.table("retail.stores").select("store_id", badge("manager", "city").alias("badge"))


def secret_jdbc_write(spark: Any) -> None:
    """
    expect: contacts.who <- retail.stores.manager
    expect: contacts.city <- retail.stores.city
    """
    contacts = spark.table("retail.stores").select(F.upper(F.col("manager")).alias("who"), "city")
    url = "jdbc:derby:memory:crm;create=true;user=app;password=canary-url-password"
    contacts.write.jdbc(url, "contacts", properties={"driver": "org.apache.derby.jdbc.EmbeddedDriver", "pwd": "canary"})


def path_to_path(spark: Any) -> None:
    """
    expect: file:/tmp/lake/exports/names.initial <- file:/tmp/lake/shop.db/customers.name
    expect: file:/tmp/lake/exports/names.id <- file:/tmp/lake/shop.db/customers.id
    """
    customers = spark.read.parquet("/tmp/lake/shop.db/customers")
    customers.select(F.substring("name", 1, 1).alias("initial"), "id").write.json("/tmp/lake/exports/names")


def stream_micro_batches(spark: Any) -> None:
    """
    expect: file:/tmp/lake/exports/stream.id <- file:/tmp/lake/shop.db/orders.id
    expect: file:/tmp/lake/exports/stream.doubled <- file:/tmp/lake/shop.db/orders.total
    """
    files = spark.readStream.schema("id BIGINT, total DOUBLE").option("maxFilesPerTrigger", 1)
    doubled = files.parquet("/tmp/lake/shop.db/orders").selectExpr("id", "total * 2 AS doubled")
    writer = doubled.writeStream.option("checkpointLocation", "/tmp/lake/checkpoints/stream")
    stream = writer.start("/tmp/lake/exports/stream")
    stream.processAllAvailable()
    stream.stop()
