
-- Where the tables are stored, for the cases that go by path.
ALTER TABLE lake.shop.orders SET LOCATION '/tmp/lake/iceberg/shop/orders';
ALTER TABLE lake.mart.balances_cow SET LOCATION '/tmp/lake/iceberg/mart/balances_cow';
ALTER TABLE lake.mart.balances_mor SET LOCATION '/tmp/lake/iceberg/mart/balances_mor';
