INSERT INTO report.pairs
SELECT r.id, d.name FROM live.rides r
LEFT JOIN staff.drivers FOR SYSTEM_TIME AS OF r.seen d ON d.id = r.driver_id AND d.grade + 1 = r.rider_id;
