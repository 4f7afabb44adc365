CREATE DATABASE ods;
CREATE DATABASE dim;
CREATE DATABASE dwd;

CREATE EXTERNAL TABLE ods.orders (
  order_id BIGINT, customer_id BIGINT, email STRING, gross DOUBLE, discount DOUBLE, coupon STRING, state STRING,
  order_day STRING
) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'file:///tmp/shop/landing/orders';

CREATE TABLE dim.customers (customer_id BIGINT, region STRING, fax STRING);

CREATE EXTERNAL TABLE dwd.sales (order_id BIGINT, buyer STRING, region STRING, net DOUBLE, order_day STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'file:///tmp/shop/sales';
