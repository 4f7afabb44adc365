REPLACE TABLE lake.mart.regions USING iceberg AS SELECT lower(region) AS area, max(fee) AS fees FROM lake.shop.orders GROUP BY region;
