INSERT INTO report.rollups SELECT city, state, SUM(km) FROM live.rides GROUP BY ROLLUP (city, state);
