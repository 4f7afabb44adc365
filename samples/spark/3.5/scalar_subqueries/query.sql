SELECT city,
       (SELECT max(price) FROM retail.sales) AS dearest,
       (SELECT min(quantity) FROM retail.sales) AS fewest,
       (SELECT sum(discount) FROM retail.sales s WHERE s.store_id = st.store_id) AS given_away
FROM retail.stores st;
