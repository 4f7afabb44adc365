INSERT INTO mart.pipeline SELECT id, amount FROM deals WHERE stage = 2;
