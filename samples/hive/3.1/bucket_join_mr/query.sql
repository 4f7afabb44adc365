INSERT OVERWRITE TABLE mart.notes
SELECT b.model, l.firmware FROM fleet.bikes b JOIN fleet.locks l ON b.bike_id = l.bike_id;
