SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.rollups SELECT district, `day`, SUM(km) FROM archive.trips WHERE `day` = '2025-03-02' AND fare > 0 GROUP BY district, `day`;
