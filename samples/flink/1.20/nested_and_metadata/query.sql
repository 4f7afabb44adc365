INSERT INTO report.positions
SELECT car.plate, grid_cell(car.spot.lat, car.spot.lon), sensors['fuel'], alerts[1].code, log_offset, logged FROM live.pings;
