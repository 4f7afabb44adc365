INSERT INTO lake.mart.balances_cow REPLACE WHERE region = 'EU' SELECT id, amt, status, region FROM lake.shop.orders WHERE region = 'EU';
