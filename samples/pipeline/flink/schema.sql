CREATE DATABASE live;
CREATE DATABASE lake;

CREATE TABLE live.checkouts (
  order_id BIGINT,
  customer_id BIGINT,
  email STRING,
  price_cents BIGINT,
  quantity INT,
  discount_cents BIGINT,
  coupon STRING,
  state STRING,
  user_agent STRING,
  paid_at TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = 'checkouts',
  'properties.bootstrap.servers' = 'kafka.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

-- Hive knows these files as ods.orders.
CREATE TABLE lake.order_files (
  order_id BIGINT,
  customer_id BIGINT,
  email STRING,
  gross DOUBLE,
  discount DOUBLE,
  coupon STRING,
  state STRING,
  order_day STRING
) WITH (
  'connector' = 'filesystem',
  'path' = 'file:///tmp/shop/landing/orders',
  'format' = 'csv'
);
