CREATE DATABASE shop;
CREATE DATABASE fleet;
CREATE DATABASE mart;

CREATE TABLE shop.orders (id BIGINT, customer_id BIGINT, total DOUBLE, discount DOUBLE, status STRING, region STRING);
CREATE TABLE shop.customers (id BIGINT, name STRING);
CREATE TABLE mart.customer_spend (name STRING, region STRING, spend DOUBLE, big_orders BIGINT, label STRING);

CREATE TABLE fleet.trips (
  trip_id BIGINT, rider_id BIGINT, bike_id INT, from_dock INT, to_dock INT, started TIMESTAMP, minutes INT,
  fare DECIMAL(8,2), note STRING
) PARTITIONED BY (ds STRING) STORED AS ORC;
CREATE TABLE fleet.riders (rider_id BIGINT, email STRING, plan STRING, joined DATE, referrer BIGINT) STORED AS ORC;
CREATE TABLE fleet.docks (dock_id INT, title STRING, district STRING, slots INT) STORED AS ORC;
CREATE TABLE fleet.repairs (bike_id INT, part STRING, cost DECIMAL(8,2), shop STRING) STORED AS ORC;
CREATE TABLE fleet.pings (
  bike_id INT, payload STRING, faults ARRAY<STRING>, gauges MAP<STRING,DOUBLE>, spot STRUCT<lat:DOUBLE,lon:DOUBLE>
) STORED AS ORC;
CREATE TABLE fleet.bikes (bike_id INT, model STRING, bought DATE)
  CLUSTERED BY (bike_id) SORTED BY (bike_id) INTO 4 BUCKETS STORED AS ORC;
CREATE TABLE fleet.locks (serial STRING, bike_id INT, firmware STRING)
  CLUSTERED BY (bike_id) SORTED BY (bike_id) INTO 4 BUCKETS STORED AS ORC;
CREATE VIEW fleet.paying_riders AS SELECT rider_id, lower(email) AS mail FROM fleet.riders WHERE plan <> 'free';

CREATE TABLE mart.trip_facts (trip_id BIGINT, email STRING, origin STRING, destination STRING, fare DECIMAL(8,2))
  PARTITIONED BY (ds STRING) STORED AS ORC;
CREATE TABLE mart.dock_usage (dock INT, trips BIGINT, riders BIGINT, bikes BIGINT, mean_minutes DOUBLE) STORED AS ORC;
CREATE TABLE mart.figures (label STRING, detail STRING, amount DOUBLE) STORED AS ORC;
CREATE TABLE mart.notes (subject STRING, body STRING) STORED AS ORC;
CREATE TABLE mart.fares (trip_id BIGINT, fare DECIMAL(8,2)) PARTITIONED BY (source STRING, ds STRING) STORED AS ORC;
CREATE TABLE mart.accounts (holder BIGINT, contact STRING, credit DOUBLE)
  CLUSTERED BY (holder) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional' = 'true');
