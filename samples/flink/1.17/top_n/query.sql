INSERT INTO report.pairs
SELECT place, route FROM (SELECT route, ROW_NUMBER() OVER (PARTITION BY city ORDER BY km DESC) AS place FROM live.rides) WHERE place <= 3;
