CREATE DATABASE lake.shop;
CREATE DATABASE lake.mart;

CREATE TABLE lake.shop.orders (id BIGINT, amt DOUBLE, fee DOUBLE, status STRING, cancelled BOOLEAN, region STRING)
USING iceberg;

CREATE TABLE lake.mart.balances_cow (id BIGINT, amt DOUBLE, note STRING, region STRING)
USING iceberg PARTITIONED BY (region);

CREATE TABLE lake.mart.balances_mor (id BIGINT, amt DOUBLE, note STRING, region STRING)
USING iceberg PARTITIONED BY (region)
TBLPROPERTIES (
  'write.merge.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.delete.mode' = 'merge-on-read'
);
