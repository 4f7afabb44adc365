INSERT OVERWRITE TABLE mart.figures
SELECT coalesce(u.bike_id, w.bike_id), w.worst, u.minutes
FROM (SELECT bike_id, sum(minutes) AS minutes FROM fleet.trips GROUP BY bike_id) u
FULL JOIN (SELECT bike_id, max(part) AS worst FROM fleet.repairs GROUP BY bike_id) w ON u.bike_id = w.bike_id;
