SELECT sale_id, price
FROM retail.sales s
WHERE store_id IN (SELECT store_id FROM retail.stores WHERE country = 'PT')
  AND NOT EXISTS (SELECT 1 FROM retail.refunds r WHERE r.sale_id = s.sale_id);
