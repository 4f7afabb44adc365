MERGE INTO lake.mart.balances_cow t
USING (SELECT id, fee AS amt, status AS note, region FROM lake.shop.orders WHERE NOT cancelled) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;
