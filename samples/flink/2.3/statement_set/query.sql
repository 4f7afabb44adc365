EXECUTE STATEMENT SET BEGIN
  INSERT INTO report.fares SELECT ride_id, CAST(gross AS DECIMAL(10, 2)), town, CAST(started AS STRING), 'set' FROM live.finished;
  INSERT INTO report.pairs SELECT COUNT(driver_id), town FROM live.finished GROUP BY town;
END;
