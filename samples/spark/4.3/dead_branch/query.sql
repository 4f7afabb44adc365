SELECT sale_id, CASE WHEN 1 = 0 THEN discount ELSE price END AS charged FROM retail.sales;
