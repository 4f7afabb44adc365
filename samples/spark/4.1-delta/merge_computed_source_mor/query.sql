MERGE INTO mart.balances_mor t USING (SELECT id, nvl(amt, 0) a FROM shop.orders) s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET amt = s.a;
