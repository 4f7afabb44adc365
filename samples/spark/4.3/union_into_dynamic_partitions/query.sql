INSERT INTO mart.ledger PARTITION (dt, kind)
SELECT sale_id, price, dt, 'sale' FROM retail.sales
UNION ALL
SELECT refund_id, -amount, dt, reason FROM retail.refunds;
