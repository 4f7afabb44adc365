INSERT OVERWRITE TABLE mart.figures
SELECT d.district, r.plan, t.minutes
FROM fleet.trips t JOIN fleet.docks d ON t.to_dock = d.dock_id JOIN fleet.riders r ON r.rider_id = t.rider_id;
