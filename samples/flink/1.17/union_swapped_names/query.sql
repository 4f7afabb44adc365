INSERT INTO report.pairs
SELECT MAX(id), CAST(driver_id AS STRING)
FROM (SELECT id, driver_id FROM live.rides UNION ALL SELECT driver_id, id FROM live.ratings) GROUP BY driver_id;
