MERGE INTO mart.balances_cow t USING (SELECT id, gross - tax AS net FROM shop.refunds WHERE approved) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.net;
