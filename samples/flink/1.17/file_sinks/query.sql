EXECUTE STATEMENT SET BEGIN
  INSERT INTO archive.long_rides SELECT id, city FROM live.rides WHERE km > 50;
  INSERT INTO archive.complaints SELECT driver_id, state FROM live.ratings WHERE stars < 2;
END;
