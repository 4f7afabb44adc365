CREATE TABLE mart.regions USING delta AS SELECT region, sum(amt) AS total FROM shop.orders GROUP BY region;
