SELECT max(amt) AS top, min(fee) AS least FROM shop.orders;
