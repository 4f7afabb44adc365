CREATE TABLE mart.catalogue USING parquet AS
SELECT product_id AS id, concat_ws(': ', category, title) AS heading FROM retail.products;
