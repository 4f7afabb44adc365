MERGE INTO lake.mart.balances_mor t USING (SELECT id, fee, 'late' AS reason FROM lake.shop.orders) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.fee, note = s.reason;
