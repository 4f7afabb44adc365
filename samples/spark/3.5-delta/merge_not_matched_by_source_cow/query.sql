MERGE INTO mart.balances_cow t USING shop.orders s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.amt
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET note = concat('left ', t.region);
