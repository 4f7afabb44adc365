MERGE INTO lake.mart.balances_mor t USING lake.mart.balances_mor s ON t.id = s.id + 1
WHEN MATCHED THEN UPDATE SET amt = s.amt;
