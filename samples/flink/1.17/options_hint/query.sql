INSERT INTO report.pairs
SELECT ride_id, state FROM live.ratings /*+ OPTIONS('properties.ssl.keystore.password' = 'canary-hint], x', 'topic' = 'ratings_replay') */;
