SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '1 s';
SET 'table.exec.mini-batch.size' = '100';
SET 'table.optimizer.distinct-agg.split.enabled' = 'true';
INSERT INTO report.city_stats
SELECT city, COUNT(DISTINCT rider_id), AVG(km), MAX(fare) FILTER (WHERE state = 'paid'), COUNT(*) FROM live.rides GROUP BY city;
