INSERT INTO report.quotes
SELECT r.id, r.km * t.per_km FROM live.rides r JOIN live.tariffs FOR SYSTEM_TIME AS OF r.started t ON r.city = t.city;
