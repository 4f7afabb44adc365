DELETE FROM mart.balances_cow WHERE id % 4 = 1;
