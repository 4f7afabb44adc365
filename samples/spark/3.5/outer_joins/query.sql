SELECT coalesce(s.sale_id, r.sale_id) AS sale_id, s.price - r.amount AS kept, st.manager, parent.city AS parent_city
FROM retail.sales s
FULL JOIN retail.refunds r ON s.sale_id = r.sale_id
LEFT JOIN retail.stores st ON s.store_id = st.store_id
LEFT JOIN retail.stores parent ON st.parent_id = parent.store_id;
