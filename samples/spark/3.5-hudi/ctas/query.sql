CREATE TABLE mart.regions USING hudi AS SELECT region, sum(amt) AS total FROM shop.orders GROUP BY region;
