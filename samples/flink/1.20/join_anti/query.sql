INSERT INTO report.pairs SELECT id, city FROM live.rides r WHERE NOT EXISTS (SELECT 1 FROM live.ratings g WHERE g.ride_id = r.id) AND driver_id IN (SELECT id FROM staff.drivers WHERE grade > 3);
