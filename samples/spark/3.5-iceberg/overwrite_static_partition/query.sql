INSERT OVERWRITE lake.mart.balances_cow PARTITION (region = 'EU') SELECT id, amt, status FROM lake.shop.orders;
