SELECT * FROM (SELECT store_id, dt, price FROM retail.sales)
PIVOT (sum(price) FOR dt IN ('2026-03-01' AS first_day, '2026-03-02' AS second_day));
