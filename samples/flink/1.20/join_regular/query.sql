INSERT INTO report.rated_rides
SELECT g.id, r.id, g.state, r.state FROM live.rides r LEFT JOIN live.ratings g ON g.ride_id = r.id AND g.stars < 3;
