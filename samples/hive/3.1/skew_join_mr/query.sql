INSERT OVERWRITE TABLE mart.notes
SELECT r.email, t.note FROM fleet.trips t JOIN fleet.riders r ON t.rider_id = r.rider_id;
