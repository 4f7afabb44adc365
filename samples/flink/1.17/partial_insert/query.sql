INSERT INTO report.fares (channel, ride_id) SELECT state, ride_id FROM live.ratings;
