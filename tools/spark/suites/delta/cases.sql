-- include: ../../table_format_cases.sql c= format=delta static_partition=expect
-- include: ../../iceberg_delta_cases.sql c= format=delta

-- case: rtas
-- expect: mart.regions.area <- shop.orders.region
-- expect: mart.regions.fees <- shop.orders.fee
REPLACE TABLE mart.regions USING delta AS SELECT lower(region) AS area, max(fee) AS fees FROM shop.orders GROUP BY region;

-- case: overwrite_by_filter
-- expect: mart.balances_cow.id <- shop.orders.id
-- expect: mart.balances_cow.amt <- shop.orders.amt
-- expect: mart.balances_cow.note <- shop.orders.status
-- expect: mart.balances_cow.region <- shop.orders.region
INSERT INTO mart.balances_cow REPLACE WHERE region = 'EU' SELECT id, amt, status, region FROM shop.orders WHERE region = 'EU';

-- case: time_travel
-- expect: (query).id <- shop.orders.id
-- expect: (query).net <- shop.orders.amt, shop.orders.fee
SELECT id, amt - fee AS net FROM shop.orders VERSION AS OF 1;

-- case: merge_by_path
-- expect: mart.balances_cow.id <-
-- expect: mart.balances_cow.amt <- shop.orders.fee
-- expect: mart.balances_cow.note <-
-- expect: mart.balances_cow.region <-
MERGE INTO delta.`/tmp/lake/mart.db/balances_cow` t USING delta.`/tmp/lake/shop.db/orders` s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.fee;

-- case: read_metadata_columns
-- expect: (query).id <- shop.orders.id
-- expect: (query).file <-
SELECT id, _metadata.file_name AS file FROM shop.orders;

-- case: merge_parquet_source
-- expect: mart.balances_cow.id <-
-- expect: mart.balances_cow.amt <- shop.refunds.gross, shop.refunds.tax
-- expect: mart.balances_cow.note <-
-- expect: mart.balances_cow.region <-
CREATE TABLE shop.refunds USING parquet AS SELECT 1L AS id, 3D AS gross, 1D AS tax, true AS approved;
MERGE INTO mart.balances_cow t USING (SELECT id, gross - tax AS net FROM shop.refunds WHERE approved) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.net;

-- case: merge_change_feed
-- expect: mart.tracked.id <- shop.orders.id
-- expect: mart.tracked.amt <- shop.orders.amt, shop.orders.fee
-- expect: mart.tracked.note <-
CREATE TABLE mart.tracked USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')
AS SELECT 1L AS id, 0D AS amt, 'a' AS note;
MERGE INTO mart.tracked t USING shop.orders s ON t.id = s.id
WHEN MATCHED AND s.status = 'paid' THEN UPDATE SET amt = s.amt
WHEN NOT MATCHED THEN INSERT (id, amt) VALUES (s.id, s.fee);

-- case: read_pushed_aggregate
-- Its execution looks like `show()` of a command's result, which has no lineage.
-- omit: eventlog
-- expect: (query).top <- shop.orders.amt
-- expect: (query).least <- shop.orders.fee
SELECT max(amt) AS top, min(fee) AS least FROM shop.orders;

-- case: merge_wide
-- expect: mart.wide.id <- shop.orders.id
-- expect: mart.wide.c01 <-
-- expect: mart.wide.c02 <- shop.orders.amt
-- expect: mart.wide.c03 <-
-- expect: mart.wide.c04 <-
-- expect: mart.wide.c05 <-
-- expect: mart.wide.c06 <-
-- expect: mart.wide.c07 <-
-- expect: mart.wide.c08 <-
-- expect: mart.wide.c09 <-
-- expect: mart.wide.c10 <-
-- expect: mart.wide.c11 <-
-- expect: mart.wide.c12 <-
-- expect: mart.wide.c13 <-
-- expect: mart.wide.c14 <-
-- expect: mart.wide.c15 <-
-- expect: mart.wide.c16 <-
-- expect: mart.wide.c17 <-
-- expect: mart.wide.c18 <-
-- expect: mart.wide.c19 <-
-- expect: mart.wide.c20 <-
-- expect: mart.wide.c21 <-
-- expect: mart.wide.c22 <-
-- expect: mart.wide.c23 <-
-- expect: mart.wide.c24 <-
-- expect: mart.wide.c25 <-
-- expect: mart.wide.c26 <-
-- expect: mart.wide.c27 <-
-- expect: mart.wide.c28 <- shop.orders.fee
-- expect: mart.wide.c29 <-
CREATE TABLE mart.wide (
  id BIGINT,
  c01 DOUBLE, c02 DOUBLE, c03 DOUBLE, c04 DOUBLE, c05 DOUBLE, c06 DOUBLE, c07 DOUBLE, c08 DOUBLE,
  c09 DOUBLE, c10 DOUBLE, c11 DOUBLE, c12 DOUBLE, c13 DOUBLE, c14 DOUBLE, c15 DOUBLE, c16 DOUBLE,
  c17 DOUBLE, c18 DOUBLE, c19 DOUBLE, c20 DOUBLE, c21 DOUBLE, c22 DOUBLE, c23 DOUBLE, c24 DOUBLE,
  c25 DOUBLE, c26 DOUBLE, c27 DOUBLE, c28 DOUBLE, c29 DOUBLE
) USING delta;
INSERT INTO mart.wide (id) VALUES (1);
MERGE INTO mart.wide t USING shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET c02 = s.amt, c28 = s.fee
WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
