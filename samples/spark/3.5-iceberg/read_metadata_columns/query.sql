SELECT id, _file AS file FROM lake.shop.orders WHERE _pos < 2;
