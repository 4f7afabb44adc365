USE fleet;
ALTER TABLE trips ADD PARTITION (ds = '2025-03-01') PARTITION (ds = '2025-03-02');
-- The tables are empty. These sizes make the optimiser choose as it would for real ones.
ALTER TABLE trips PARTITION (ds = '2025-03-01') UPDATE STATISTICS SET ('numRows' = '90000000', 'rawDataSize' = '9000000000');
ALTER TABLE trips PARTITION (ds = '2025-03-02') UPDATE STATISTICS SET ('numRows' = '90000000', 'rawDataSize' = '9000000000');
ALTER TABLE riders UPDATE STATISTICS SET ('numRows' = '20000000', 'rawDataSize' = '2000000000');
ALTER TABLE repairs UPDATE STATISTICS SET ('numRows' = '10000000', 'rawDataSize' = '1000000000');
ALTER TABLE docks UPDATE STATISTICS SET ('numRows' = '500', 'rawDataSize' = '30000');
USE default;
