INSERT INTO mart.balances_cow REPLACE WHERE region = 'EU' SELECT id, amt, status, region FROM shop.orders WHERE region = 'EU';
