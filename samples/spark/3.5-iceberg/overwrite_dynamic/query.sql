INSERT OVERWRITE lake.mart.balances_cow SELECT id, fee, status, region FROM lake.shop.orders;
