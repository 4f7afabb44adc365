INSERT INTO mart.balances_cow SELECT id + 100, amt - fee, upper(status), region FROM shop.orders WHERE status <> 'void';
