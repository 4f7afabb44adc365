MERGE INTO lake.mart.wide t USING lake.shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET c02 = s.amt, c28 = s.fee;
