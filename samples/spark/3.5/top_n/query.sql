SELECT upper(title) AS shout, category FROM retail.products ORDER BY product_id DESC LIMIT 10;
