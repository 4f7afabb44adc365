INSERT INTO mart.visits VALUES ('ada', '/home'), ('bo', '/cart');
