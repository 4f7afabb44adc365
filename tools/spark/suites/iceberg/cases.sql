-- include: ../../table_format_cases.sql c=lake. format=iceberg static_partition=expect
-- include: ../../iceberg_delta_cases.sql c=lake. format=iceberg

-- case: rtas
-- expect: lake.mart.regions.area <- lake.shop.orders.region
-- expect: lake.mart.regions.fees <- lake.shop.orders.fee
REPLACE TABLE lake.mart.regions USING iceberg AS SELECT lower(region) AS area, max(fee) AS fees FROM lake.shop.orders GROUP BY region;

-- case: overwrite_by_filter
-- expect: lake.mart.balances_cow.id <- lake.shop.orders.id
-- expect: lake.mart.balances_cow.amt <- lake.shop.orders.amt
-- expect: lake.mart.balances_cow.note <- lake.shop.orders.status
-- expect: lake.mart.balances_cow.region <- lake.shop.orders.region
INSERT INTO lake.mart.balances_cow REPLACE WHERE region = 'EU' SELECT id, amt, status, region FROM lake.shop.orders WHERE region = 'EU';

-- case: time_travel
-- expect: (query).id <- lake.shop.orders.id
-- expect: (query).net <- lake.shop.orders.amt, lake.shop.orders.fee
ALTER TABLE lake.shop.orders CREATE TAG audited;
SELECT id, amt - fee AS net FROM lake.shop.orders VERSION AS OF 'audited';

-- case: read_metadata_columns
-- expect: (query).id <- lake.shop.orders.id
-- expect: (query).file <-
SELECT id, _file AS file FROM lake.shop.orders WHERE _pos < 2;

-- case: update_subquery
-- each: cow mor
-- expect: lake.mart.balances_${each}.id <-
-- expect: lake.mart.balances_${each}.amt <-
-- expect: lake.mart.balances_${each}.note <- lake.mart.balances_${each}.region
-- expect: lake.mart.balances_${each}.region <-
UPDATE lake.mart.balances_${each} SET note = region WHERE id IN (SELECT id FROM lake.shop.orders WHERE cancelled);

-- case: read_pushed_aggregate
-- expect: (query).top <- lake.shop.orders.amt
-- expect: (query).least <- lake.shop.orders.fee
SELECT max(amt) AS top, min(fee) AS least FROM lake.shop.orders;

-- case: merge_wide
-- expect: lake.mart.wide.id <-
-- expect: lake.mart.wide.c01 <-
-- expect: lake.mart.wide.c02 <- lake.shop.orders.amt
-- expect: lake.mart.wide.c03 <-
-- expect: lake.mart.wide.c04 <-
-- expect: lake.mart.wide.c05 <-
-- expect: lake.mart.wide.c06 <-
-- expect: lake.mart.wide.c07 <-
-- expect: lake.mart.wide.c08 <-
-- expect: lake.mart.wide.c09 <-
-- expect: lake.mart.wide.c10 <-
-- expect: lake.mart.wide.c11 <-
-- expect: lake.mart.wide.c12 <-
-- expect: lake.mart.wide.c13 <-
-- expect: lake.mart.wide.c14 <-
-- expect: lake.mart.wide.c15 <-
-- expect: lake.mart.wide.c16 <-
-- expect: lake.mart.wide.c17 <-
-- expect: lake.mart.wide.c18 <-
-- expect: lake.mart.wide.c19 <-
-- expect: lake.mart.wide.c20 <-
-- expect: lake.mart.wide.c21 <-
-- expect: lake.mart.wide.c22 <-
-- expect: lake.mart.wide.c23 <-
-- expect: lake.mart.wide.c24 <-
-- expect: lake.mart.wide.c25 <-
-- expect: lake.mart.wide.c26 <-
-- expect: lake.mart.wide.c27 <-
-- expect: lake.mart.wide.c28 <- lake.shop.orders.fee
-- expect: lake.mart.wide.c29 <-
CREATE TABLE lake.mart.wide (
  id BIGINT,
  c01 DOUBLE, c02 DOUBLE, c03 DOUBLE, c04 DOUBLE, c05 DOUBLE, c06 DOUBLE, c07 DOUBLE, c08 DOUBLE,
  c09 DOUBLE, c10 DOUBLE, c11 DOUBLE, c12 DOUBLE, c13 DOUBLE, c14 DOUBLE, c15 DOUBLE, c16 DOUBLE,
  c17 DOUBLE, c18 DOUBLE, c19 DOUBLE, c20 DOUBLE, c21 DOUBLE, c22 DOUBLE, c23 DOUBLE, c24 DOUBLE,
  c25 DOUBLE, c26 DOUBLE, c27 DOUBLE, c28 DOUBLE, c29 DOUBLE
) USING iceberg;
INSERT INTO lake.mart.wide VALUES (1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
MERGE INTO lake.mart.wide t USING lake.shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET c02 = s.amt, c28 = s.fee;
