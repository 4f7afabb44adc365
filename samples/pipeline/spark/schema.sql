CREATE DATABASE dwd;
CREATE DATABASE ads;

CREATE TABLE dwd.sales (order_id BIGINT, buyer STRING, region STRING, net DOUBLE, order_day STRING)
USING csv LOCATION 'file:///tmp/shop/sales';

CREATE TABLE ads.daily_revenue (order_day STRING, region STRING, revenue DOUBLE, buyers BIGINT) USING parquet;

CREATE TABLE ads.large_orders (order_id BIGINT, buyer STRING) USING parquet;
