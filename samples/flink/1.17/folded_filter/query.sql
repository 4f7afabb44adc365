INSERT INTO report.rollups SELECT city, UPPER(state), km FROM live.rides WHERE city = 'Oslo' AND state = 'paid';
