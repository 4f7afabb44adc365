INSERT OVERWRITE TABLE mart.notes
SELECT concat_ws(', ', part, 'it\'s', ') (type: int), '), regexp_replace(CAST(shop AS CHAR(5)), '\n|\t', ' ')
FROM fleet.repairs WHERE cost BETWEEN 1 AND 9.5;
