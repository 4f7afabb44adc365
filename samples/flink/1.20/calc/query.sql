INSERT INTO report.fares
SELECT id, CAST(gross AS DECIMAL(10, 2)), CASE WHEN km > 20 THEN 'long' WHEN km BETWEEN 5 AND 20 THEN city ELSE 'it''s [short], ok' END,
  DATE_FORMAT(started, 'yyyy-MM-dd'), 'app'
FROM live.rides WHERE state <> 'cancelled' AND route NOT LIKE '%depot%';
