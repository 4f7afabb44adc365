INSERT INTO mart.footfall_archive
SELECT store_id, day, door, weather, sensor,
       h01, h02, h03, h04, h05, h06, h07, h08, h09, h10, h11, h12,
       h13, h14, h15, h16, h17, h18, h19, h20, h21, h22, h23, h00
FROM retail.footfall;
