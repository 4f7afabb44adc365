-- The statements that every table format shares. Each suite defines shop.orders, and the table
-- mart.balances_cow (copy on write) and mart.balances_mor (merge on read, or deletion vectors).
-- A column that a statement only carries over has no source. Only Hudi's plans tell a static partition from a constant,
-- so the others set static_partition=expect.

-- case: append
-- expect: ${c}mart.balances_cow.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_cow.amt <- ${c}shop.orders.amt, ${c}shop.orders.fee
-- expect: ${c}mart.balances_cow.note <- ${c}shop.orders.status
-- expect: ${c}mart.balances_cow.region <- ${c}shop.orders.region
INSERT INTO ${c}mart.balances_cow SELECT id + 100, amt - fee, upper(status), region FROM ${c}shop.orders WHERE status <> 'void';

-- case: merge_computed_source
-- each: cow mor
-- expect: ${c}mart.balances_${each}.id <-
-- expect: ${c}mart.balances_${each}.amt <- ${c}shop.orders.amt
-- expect: ${c}mart.balances_${each}.note <-
-- expect: ${c}mart.balances_${each}.region <-
MERGE INTO ${c}mart.balances_${each} t USING (SELECT id, nvl(amt, 0) a FROM ${c}shop.orders) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.a;

-- case: merge_clauses
-- each: cow mor
-- expect: ${c}mart.balances_${each}.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_${each}.amt <- ${c}mart.balances_${each}.amt, ${c}shop.orders.amt, ${c}shop.orders.fee
-- expect: ${c}mart.balances_${each}.note <- ${c}shop.orders.status
-- expect: ${c}mart.balances_${each}.region <- ${c}shop.orders.region
MERGE INTO ${c}mart.balances_${each} t USING ${c}shop.orders s ON t.id = s.id
WHEN MATCHED AND s.cancelled THEN DELETE
WHEN MATCHED THEN UPDATE SET amt = t.amt + s.amt
WHEN NOT MATCHED THEN INSERT (id, amt, note, region) VALUES (s.id, s.fee, s.status, s.region);

-- case: merge_star
-- each: cow mor
-- expect: ${c}mart.balances_${each}.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_${each}.amt <- ${c}shop.orders.fee
-- expect: ${c}mart.balances_${each}.note <- ${c}shop.orders.status
-- expect: ${c}mart.balances_${each}.region <- ${c}shop.orders.region
MERGE INTO ${c}mart.balances_${each} t
USING (SELECT id, fee AS amt, status AS note, region FROM ${c}shop.orders WHERE NOT cancelled) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

-- case: merge_insert_only
-- expect: ${c}mart.balances_cow.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_cow.amt <- ${c}shop.orders.amt
-- expect: ${c}mart.balances_cow.note <-
-- expect: ${c}mart.balances_cow.region <- ${c}shop.orders.region
MERGE INTO ${c}mart.balances_cow t USING ${c}shop.orders s ON t.id = s.id
WHEN NOT MATCHED THEN INSERT (id, amt, note, region) VALUES (s.id, s.amt, 'new', s.region);

-- case: merge_not_matched_by_source
-- each: cow mor
-- expect: ${c}mart.balances_${each}.id <-
-- expect: ${c}mart.balances_${each}.amt <- ${c}shop.orders.amt
-- expect: ${c}mart.balances_${each}.note <- ${c}mart.balances_${each}.region
-- expect: ${c}mart.balances_${each}.region <-
MERGE INTO ${c}mart.balances_${each} t USING ${c}shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.amt
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET note = concat('left ', t.region);

-- case: update
-- each: cow mor
-- expect: ${c}mart.balances_${each}.id <-
-- expect: ${c}mart.balances_${each}.amt <- ${c}mart.balances_${each}.amt
-- expect: ${c}mart.balances_${each}.note <- ${c}mart.balances_${each}.region
-- expect: ${c}mart.balances_${each}.region <-
UPDATE ${c}mart.balances_${each} SET amt = amt * 2, note = lower(region) WHERE id % 2 = 1;

-- case: delete
-- each: cow mor
DELETE FROM ${c}mart.balances_${each} WHERE id % 4 = 1;

-- case: delete_partition
DELETE FROM ${c}mart.balances_cow WHERE region = 'US';

-- case: overwrite_static_partition
-- expect: ${c}mart.balances_cow.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_cow.amt <- ${c}shop.orders.amt
-- expect: ${c}mart.balances_cow.note <- ${c}shop.orders.status
-- ${static_partition}: ${c}mart.balances_cow.region <-
INSERT OVERWRITE ${c}mart.balances_cow PARTITION (region = 'EU') SELECT id, amt, status FROM ${c}shop.orders;

-- case: overwrite_dynamic
-- expect: ${c}mart.balances_cow.id <- ${c}shop.orders.id
-- expect: ${c}mart.balances_cow.amt <- ${c}shop.orders.fee
-- expect: ${c}mart.balances_cow.note <- ${c}shop.orders.status
-- expect: ${c}mart.balances_cow.region <- ${c}shop.orders.region
SET spark.sql.sources.partitionOverwriteMode = dynamic;
INSERT OVERWRITE ${c}mart.balances_cow SELECT id, fee, status, region FROM ${c}shop.orders;

-- case: ctas
-- expect: ${c}mart.regions.region <- ${c}shop.orders.region
-- expect: ${c}mart.regions.total <- ${c}shop.orders.amt
CREATE TABLE ${c}mart.regions USING ${format} AS SELECT region, sum(amt) AS total FROM ${c}shop.orders GROUP BY region;
