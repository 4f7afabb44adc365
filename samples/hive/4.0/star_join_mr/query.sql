INSERT OVERWRITE TABLE mart.trip_facts PARTITION (ds = '2025-03-01')
SELECT t.trip_id, r.email, a.title, b.district, t.fare
FROM fleet.trips t
JOIN fleet.riders r ON t.rider_id = r.rider_id
LEFT JOIN fleet.docks a ON t.from_dock = a.dock_id
LEFT JOIN fleet.docks b ON t.to_dock = b.dock_id
WHERE t.ds = '2025-03-01';
