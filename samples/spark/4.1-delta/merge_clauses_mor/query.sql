MERGE INTO mart.balances_mor t USING shop.orders s ON t.id = s.id
WHEN MATCHED AND s.cancelled THEN DELETE
WHEN MATCHED THEN UPDATE SET amt = t.amt + s.amt
WHEN NOT MATCHED THEN INSERT (id, amt, note, region) VALUES (s.id, s.fee, s.status, s.region);
