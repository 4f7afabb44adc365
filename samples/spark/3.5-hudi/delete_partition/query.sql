DELETE FROM mart.balances_cow WHERE region = 'US';
