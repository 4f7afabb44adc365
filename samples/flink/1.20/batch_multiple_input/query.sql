SET 'execution.runtime-mode' = 'batch';
SET 'table.optimizer.adaptive-broadcast-join.strategy' = 'none';
SET 'table.optimizer.skewed-join-optimization.strategy' = 'none';
INSERT INTO report.ride_drivers
SELECT /*+ BROADCAST(c, d) */ t.id, d.name, c.make, t.district
FROM archive.trips t JOIN archive.cars c ON c.id = t.id JOIN staff.drivers d ON d.id = t.driver_id;
