SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.shares
SELECT id, RANK() OVER (PARTITION BY district ORDER BY fare), km / SUM(km) OVER (PARTITION BY driver_id),
  LEAD(fare) OVER (PARTITION BY district ORDER BY ended)
FROM archive.trips;
