SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.quotes
SELECT id, km - (SELECT AVG(seats) FROM archive.cars) FROM archive.trips t
WHERE fare > (SELECT AVG(fare) FROM archive.trips o WHERE o.driver_id = t.driver_id) ORDER BY ended LIMIT 10;
