INSERT INTO report.pairs
SELECT ride_id, state FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ride_id ORDER BY rated DESC) AS n FROM live.ratings) WHERE n = 1;
