MERGE INTO delta.`/tmp/lake/mart.db/balances_cow` t USING delta.`/tmp/lake/shop.db/orders` s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.fee;
