INSERT INTO report.windows
SELECT window_start, window_end, city, km FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY fare DESC) AS place
  FROM TABLE(TUMBLE(TABLE live.rides, DESCRIPTOR(started), INTERVAL '1' HOUR))
) WHERE place <= 2;
