MERGE INTO mart.balances_mor t USING (SELECT id, fee, 'late' AS reason FROM shop.orders) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.fee, note = s.reason;
