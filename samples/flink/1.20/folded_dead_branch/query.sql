INSERT INTO report.pairs SELECT COALESCE(id, rider_id), city FROM live.rides UNION ALL SELECT ride_id, state FROM live.ratings WHERE 1 = 0;
