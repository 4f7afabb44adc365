SET 'pipeline.vertex-description-mode' = 'CASCADING';
SET 'pipeline.name' = 'nightly';
EXECUTE STATEMENT SET BEGIN
  INSERT INTO report.quotes SELECT id, km FROM live.rides WHERE km > 1;
  INSERT INTO report.pairs SELECT rider_id, CONCAT(city, ' -> ', state) FROM live.rides;
END;
