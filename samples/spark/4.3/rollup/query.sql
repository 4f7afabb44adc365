SELECT country, city, sum(quantity) AS units
FROM retail.sales s JOIN retail.stores st ON s.store_id = st.store_id
GROUP BY country, city WITH ROLLUP
HAVING max(price) > 5;
