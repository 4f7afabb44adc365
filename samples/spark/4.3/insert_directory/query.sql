INSERT OVERWRITE DIRECTORY 'file:/tmp/lake/exports/stores' USING csv
SELECT city, lower(manager) AS manager FROM retail.stores;
