INSERT OVERWRITE TABLE mart.daily_revenue PARTITION (dt = '2026-03-01')
SELECT st.city,
       sum(s.quantity * s.price - coalesce(s.discount, 0)) AS revenue,
       count(DISTINCT s.card_number) AS buyers,
       max(s.price) AS best_sale
FROM retail.sales s
JOIN retail.stores st ON s.store_id = st.store_id
WHERE s.dt = '2026-03-01'
GROUP BY st.city;
