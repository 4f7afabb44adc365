INSERT INTO report.ride_drivers
SELECT r.id, d.name, d.city, r.city FROM live.rides r
JOIN staff.drivers FOR SYSTEM_TIME AS OF r.seen d ON d.id = r.driver_id WHERE d.grade > 2;
