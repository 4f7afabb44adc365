INSERT INTO report.slumps
SELECT driver_id, first_ride, drop_in_stars FROM live.ratings MATCH_RECOGNIZE (
  PARTITION BY driver_id ORDER BY rated
  MEASURES FIRST(GOOD.ride_id) AS first_ride, MAX(GOOD.stars) - BAD.stars AS drop_in_stars
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (GOOD+ BAD) DEFINE GOOD AS GOOD.stars >= 4, BAD AS BAD.state = 'complaint'
);
