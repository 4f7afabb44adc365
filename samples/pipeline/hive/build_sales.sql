INSERT OVERWRITE TABLE dwd.sales
SELECT o.order_id, md5(o.email), c.region, o.gross - coalesce(o.discount, 0), o.order_day
FROM ods.orders o JOIN dim.customers c ON o.customer_id = c.customer_id
WHERE o.state = 'paid';
