INSERT INTO report.windows
SELECT window_start, window_end, city, SUM(km)
FROM TABLE(HOP(TABLE live.rides, DESCRIPTOR(started), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE))
GROUP BY window_start, window_end, city;
