SELECT id, amt - fee AS net FROM lake.shop.orders VERSION AS OF 'audited';
