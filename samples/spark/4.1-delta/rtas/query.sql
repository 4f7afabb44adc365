REPLACE TABLE mart.regions USING delta AS SELECT lower(region) AS area, max(fee) AS fees FROM shop.orders GROUP BY region;
