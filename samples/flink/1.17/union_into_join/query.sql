INSERT INTO report.pairs
SELECT e.id, d.name FROM (SELECT id, driver_id FROM live.rides UNION ALL SELECT ride_id, driver_id FROM live.ratings) e
JOIN staff.drivers d ON e.driver_id = d.id;
