-- Further statements for Iceberg and Delta, over the tables of table_format_cases.sql.

-- case: read_partition_filter
-- expect: (query).id <- ${c}mart.balances_mor.id
SELECT id FROM ${c}mart.balances_mor WHERE region IN ('EU', 'it''s, far') AND (amt > 1 OR note LIKE 'a%');

-- case: merge_self
-- expect: ${c}mart.balances_mor.id <-
-- expect: ${c}mart.balances_mor.amt <- ${c}mart.balances_mor.amt
-- expect: ${c}mart.balances_mor.note <-
-- expect: ${c}mart.balances_mor.region <-
MERGE INTO ${c}mart.balances_mor t USING ${c}mart.balances_mor s ON t.id = s.id + 1
WHEN MATCHED THEN UPDATE SET amt = s.amt;

-- case: merge_constant_source
-- expect: ${c}mart.balances_mor.id <-
-- expect: ${c}mart.balances_mor.amt <- ${c}shop.orders.fee
-- expect: ${c}mart.balances_mor.note <-
-- expect: ${c}mart.balances_mor.region <-
MERGE INTO ${c}mart.balances_mor t USING (SELECT id, fee, 'late' AS reason FROM ${c}shop.orders) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.fee, note = s.reason;
