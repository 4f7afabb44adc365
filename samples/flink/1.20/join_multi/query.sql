SET 'table.optimizer.multi-join.enabled' = 'true';
INSERT INTO report.ride_drivers
SELECT r.id, g.state, d.city, r.city FROM live.rides r
JOIN live.ratings g ON g.driver_id = r.driver_id LEFT JOIN staff.drivers d ON d.id = r.driver_id;
