INSERT INTO mart.customer_spend
SELECT c.name, o.region, sum(o.total - coalesce(o.discount, 0)), count(CASE WHEN o.total > 100 THEN o.id END),
  upper(c.name)
FROM shop.orders o JOIN shop.customers c ON o.customer_id = c.id
WHERE o.region = 'EU' AND o.status <> 'void'
GROUP BY c.name, o.region;
