CREATE DATABASE shop;
CREATE DATABASE mart;

CREATE TABLE shop.orders (id BIGINT, amt DOUBLE, fee DOUBLE, status STRING, cancelled BOOLEAN, region STRING)
USING delta;

CREATE TABLE mart.balances_cow (id BIGINT, amt DOUBLE, note STRING, region STRING)
USING delta PARTITIONED BY (region);

CREATE TABLE mart.balances_mor (id BIGINT, amt DOUBLE, note STRING, region STRING)
USING delta PARTITIONED BY (region)
TBLPROPERTIES ('delta.enableDeletionVectors' = 'true');
