SELECT sale_id, running, previous
FROM (
  SELECT sale_id,
         sum(price) OVER (PARTITION BY store_id ORDER BY sale_id) AS running,
         lag(note) OVER (PARTITION BY card_number ORDER BY dt) AS previous,
         row_number() OVER (PARTITION BY product_id ORDER BY quantity DESC) AS place
  FROM retail.sales
) ranked
WHERE place <= 2;
