"""DataFrame programs. Each function is a case, and its docstring holds the lineage that it means."""

from typing import Any

URL = "jdbc:derby:memory:crm;create=true;user=app;password=canary-url-password"


def _read(spark: Any, **options: str) -> Any:
    return spark.read.format("jdbc").options(url=URL, **options).load()


def read_table(spark: Any) -> Any:
    """
    expect: (query).id <- app.deals.id
    expect: (query).half <- app.deals.amount
    """
    return _read(spark, dbtable="app.deals").where("stage > 1").selectExpr("id", "amount / 2 AS half")


def read_subquery(spark: Any) -> Any:
    """
    expect: (query).squad <- app.owners.team
    expect: (query).reached <- app.deals.amount, app.owners.quota
    """
    subquery = """(SELECT o.team AS squad, d.amount / o.quota AS reached
FROM app.deals d JOIN app.owners o ON d.owner_id = o.id) progress"""
    return _read(spark, dbtable=subquery)


def read_query_into_table(spark: Any) -> None:
    """
    expect: mart.pipeline.id <- app.deals.owner_id
    expect: mart.pipeline.worth <- app.deals.amount
    """
    totals = _read(spark, query="SELECT owner_id AS who, sum(amount) AS won FROM app.deals GROUP BY owner_id")
    totals.write.insertInto("mart.pipeline")


def write_table(spark: Any) -> None:
    """
    expect: app.forecast.deal <- mart.pipeline.id
    expect: app.forecast.hope <- mart.pipeline.worth
    """
    forecast = spark.table("mart.pipeline").selectExpr("id AS deal", "worth * 3 AS hope")
    forecast.write.jdbc(URL, "app.forecast", mode="append", properties={"password": "canary-url-password"})
