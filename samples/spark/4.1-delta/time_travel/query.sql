SELECT id, amt - fee AS net FROM shop.orders VERSION AS OF 1;
