DELETE FROM lake.mart.balances_cow WHERE region = 'US';
