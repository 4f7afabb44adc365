SELECT store_id,
       count(DISTINCT card_number) AS buyers,
       count(DISTINCT product_id) AS products,
       sum(price) - avg(discount) AS margin,
       count(*) AS sales
FROM retail.sales
GROUP BY store_id;
