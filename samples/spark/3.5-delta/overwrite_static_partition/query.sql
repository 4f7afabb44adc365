INSERT OVERWRITE mart.balances_cow PARTITION (region = 'EU') SELECT id, amt, status FROM shop.orders;
