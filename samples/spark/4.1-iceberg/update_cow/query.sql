UPDATE lake.mart.balances_cow SET amt = amt * 2, note = lower(region) WHERE id % 2 = 1;
