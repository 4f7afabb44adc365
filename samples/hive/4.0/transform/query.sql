INSERT OVERWRITE TABLE mart.notes
SELECT TRANSFORM (part, shop) USING 'cat' AS (subject, body) FROM fleet.repairs;
