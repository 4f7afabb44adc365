SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.places
SELECT first_place, ROW_NUMBER() OVER (PARTITION BY district ORDER BY km)
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY driver_id ORDER BY fare) AS first_place FROM archive.trips)
WHERE first_place < 50;
