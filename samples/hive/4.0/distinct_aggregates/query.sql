INSERT OVERWRITE TABLE mart.dock_usage
SELECT from_dock, count(*), count(DISTINCT rider_id), count(DISTINCT bike_id), avg(minutes)
FROM fleet.trips GROUP BY from_dock;
