SET 'execution.runtime-mode' = 'batch';
INSERT INTO report.pairs SELECT id, make FROM archive.cars EXCEPT ALL SELECT id, name FROM staff.drivers;
