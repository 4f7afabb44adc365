INSERT OVERWRITE TABLE mart.fares PARTITION (source = 'app', ds)
SELECT trip_id, fare * 1.2, to_date(started) FROM fleet.trips;
