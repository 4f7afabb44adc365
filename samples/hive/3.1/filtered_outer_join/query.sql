INSERT OVERWRITE TABLE mart.figures
SELECT t.note, r.email, t.to_dock FROM fleet.trips t LEFT JOIN fleet.riders r ON t.rider_id = r.rider_id AND t.from_dock < 3;
