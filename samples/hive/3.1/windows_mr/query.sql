INSERT OVERWRITE TABLE mart.figures
SELECT note, lag(to_dock) OVER (PARTITION BY bike_id ORDER BY started), sum(fare) OVER (PARTITION BY rider_id)
FROM fleet.trips;
