MERGE INTO mart.balances_mor t
USING (SELECT id, fee AS amt, status AS note, region FROM shop.orders WHERE NOT cancelled) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;
