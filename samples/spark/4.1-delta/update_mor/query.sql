UPDATE mart.balances_mor SET amt = amt * 2, note = lower(region) WHERE id % 2 = 1;
