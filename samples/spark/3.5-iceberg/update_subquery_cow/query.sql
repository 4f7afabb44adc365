UPDATE lake.mart.balances_cow SET note = region WHERE id IN (SELECT id FROM lake.shop.orders WHERE cancelled);
