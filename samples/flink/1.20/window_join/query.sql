INSERT INTO report.windows
SELECT r.window_start, g.window_end, g.state, r.km
FROM (SELECT * FROM TABLE(TUMBLE(TABLE live.rides, DESCRIPTOR(started), INTERVAL '1' HOUR))) r
JOIN (SELECT * FROM TABLE(TUMBLE(TABLE live.ratings, DESCRIPTOR(rated), INTERVAL '1' HOUR))) g
  ON r.id = g.ride_id AND r.window_start = g.window_start AND r.window_end = g.window_end;
