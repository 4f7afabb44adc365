CREATE TABLE lake.mart.regions USING iceberg AS SELECT region, sum(amt) AS total FROM lake.shop.orders GROUP BY region;
