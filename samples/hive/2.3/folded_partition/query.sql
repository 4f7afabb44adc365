INSERT OVERWRITE TABLE mart.figures
SELECT ds, note, max(fare) FROM fleet.trips WHERE ds = '2025-03-02' GROUP BY ds, note;
