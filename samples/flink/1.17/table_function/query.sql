INSERT INTO report.pairs SELECT id, stop FROM live.rides, LATERAL TABLE(route_stops(CONCAT(city, '>', route))) WHERE seq > 0;
