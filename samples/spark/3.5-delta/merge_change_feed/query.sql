MERGE INTO mart.tracked t USING shop.orders s ON t.id = s.id
WHEN MATCHED AND s.status = 'paid' THEN UPDATE SET amt = s.amt
WHEN NOT MATCHED THEN INSERT (id, amt) VALUES (s.id, s.fee);
