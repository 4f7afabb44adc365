INSERT INTO report.survey
SELECT `rider id`, CONCAT(rider, `a AS b`), `score (0-10)` + 1, UPPER(`ville.départ`) FROM live.`survey answers` WHERE `why, though?` IS NOT NULL;
