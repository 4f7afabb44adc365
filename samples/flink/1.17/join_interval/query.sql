INSERT INTO report.pairs
SELECT r.rider_id, g.state FROM live.rides r, live.ratings g
WHERE r.id = g.ride_id AND g.rated BETWEEN r.started AND r.started + INTERVAL '1' HOUR;
