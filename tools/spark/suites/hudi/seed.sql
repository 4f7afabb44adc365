INSERT INTO shop.orders VALUES
  (1, 5, 1, 'paid', false, 'EU'), (2, 6, 1, 'void', true, 'EU'), (3, 7, 2, 'paid', false, 'US');
INSERT INTO mart.balances_cow SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, 10, 'a', 'EU'), (2, 20, 'b', 'EU'), (5, 50, 'c', 'EU'), (7, 70, 'd', 'US'), (8, 80, 'e', 'US');
INSERT INTO mart.balances_mor SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, 10, 'a', 'EU'), (2, 20, 'b', 'EU'), (5, 50, 'c', 'EU'), (7, 70, 'd', 'US'), (8, 80, 'e', 'US');
