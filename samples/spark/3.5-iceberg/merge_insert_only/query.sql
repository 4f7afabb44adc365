MERGE INTO lake.mart.balances_cow t USING lake.shop.orders s ON t.id = s.id
WHEN NOT MATCHED THEN INSERT (id, amt, note, region) VALUES (s.id, s.amt, 'new', s.region);
