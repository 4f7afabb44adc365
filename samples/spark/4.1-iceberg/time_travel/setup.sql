ALTER TABLE lake.shop.orders CREATE TAG audited;
