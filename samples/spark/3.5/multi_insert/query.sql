FROM retail.sales
INSERT OVERWRITE TABLE mart.store_totals SELECT store_id, sum(price) GROUP BY store_id
INSERT OVERWRITE TABLE mart.product_totals SELECT product_id, quantity WHERE discount = 0;
