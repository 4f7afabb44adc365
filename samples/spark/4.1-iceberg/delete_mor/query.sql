DELETE FROM lake.mart.balances_mor WHERE id % 4 = 1;
