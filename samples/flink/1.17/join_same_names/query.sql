INSERT INTO report.rated_rides
SELECT g.id, r.id, g.state, r.state FROM (SELECT id, state FROM live.ratings) g JOIN (SELECT id, state FROM live.rides) r ON g.id = r.id;
