SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.two_sums
SELECT MAX(km) OVER (PARTITION BY district), MIN(fare) OVER (PARTITION BY driver_id) FROM archive.trips;
