CREATE TABLE mart.mailing STORED AS ORC AS
SELECT p.mail, count(t.trip_id) AS trips FROM fleet.paying_riders p JOIN fleet.trips t ON p.rider_id = t.rider_id
GROUP BY p.mail ORDER BY trips DESC LIMIT 100;
