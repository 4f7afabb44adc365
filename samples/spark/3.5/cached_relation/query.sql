INSERT INTO mart.store_totals SELECT shop, amount FROM gross WHERE note IS NOT NULL;
