ALTER TABLE dwd.sales CHANGE COLUMN net net_amount DOUBLE;
ALTER TABLE dim.customers REPLACE COLUMNS (customer_id BIGINT, region STRING);
