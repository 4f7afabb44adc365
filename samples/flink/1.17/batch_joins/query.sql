SET 'execution.runtime-mode' = 'batch';
INSERT OVERWRITE report.model_days PARTITION (`day` = '2025-03-02')
SELECT c.make, d.name, COUNT(DISTINCT t.id), AVG(t.km)
FROM archive.trips t JOIN archive.cars c ON c.driver_id = t.driver_id JOIN staff.drivers d ON d.id = t.driver_id
GROUP BY c.make, d.name;
