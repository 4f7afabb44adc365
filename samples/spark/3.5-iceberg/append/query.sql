INSERT INTO lake.mart.balances_cow SELECT id + 100, amt - fee, upper(status), region FROM lake.shop.orders WHERE status <> 'void';
