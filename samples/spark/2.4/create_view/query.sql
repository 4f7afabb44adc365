CREATE VIEW mart.managers (who, place) AS SELECT manager, concat(city, country) AS site FROM retail.stores;
