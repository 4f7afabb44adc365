SELECT TRANSFORM (store_id, city) USING 'cat' AS (id, place) FROM retail.stores;
