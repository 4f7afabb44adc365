
-- Where the tables are stored, for the cases that go by path.
ALTER TABLE shop.orders SET LOCATION 'file:/tmp/lake/shop.db/orders';
ALTER TABLE mart.balances_cow SET LOCATION 'file:/tmp/lake/mart.db/balances_cow';
ALTER TABLE mart.balances_mor SET LOCATION 'file:/tmp/lake/mart.db/balances_mor';
