-- A few rows, so that adaptive execution does not replace whole plans with empty relations.
INSERT INTO shop.orders VALUES (1, 1, 120, 5, 'paid', 'EU'), (2, 2, 40, NULL, 'paid', 'EU');
INSERT INTO shop.customers VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO retail.sales VALUES
  (1, 1, 1, '4000', 2, 9.5, 1, 'gift', '2026-03-01'),
  (2, 2, 2, '4001', 1, 30, 0, NULL, '2026-03-01'),
  (3, 1, 2, '4000', 5, 30, 10, NULL, '2026-03-02');
INSERT INTO retail.stores VALUES (1, 'Lyon', 'FR', 'Ada', 2), (2, 'Porto', 'PT', 'Bo', 1);
INSERT INTO retail.products VALUES
  (1, 'Kettle', 'home', array('steel'), map('colour', 'red'), named_struct('width', 1D, 'height', 2D)),
  (2, 'Rake', 'garden', array('wood'), map('colour', 'green'), named_struct('width', 3D, 'height', 9D));
INSERT INTO retail.refunds PARTITION (dt = '2026-03-02') VALUES (1, 1, 9.5, 'broken');
INSERT INTO retail.members VALUES (1, '王芳', '杭州', 120);
