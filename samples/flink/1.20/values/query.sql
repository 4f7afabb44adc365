INSERT INTO report.pairs VALUES (1, 'one, [two]'), (2, 'it''s');
