INSERT OVERWRITE mart.balances_cow SELECT id, fee, status, region FROM shop.orders;
