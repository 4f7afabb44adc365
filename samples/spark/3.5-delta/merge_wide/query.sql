MERGE INTO mart.wide t USING shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET c02 = s.amt, c28 = s.fee
WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
