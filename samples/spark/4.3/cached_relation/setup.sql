CACHE TABLE gross AS SELECT store_id AS shop, quantity * price AS amount, note FROM retail.sales;
