INSERT OVERWRITE TABLE mart.notes
SELECT b.model, b.bought FROM fleet.bikes b
WHERE b.bike_id IN (SELECT bike_id FROM fleet.trips WHERE minutes > 90)
  AND NOT EXISTS (SELECT 1 FROM fleet.repairs r WHERE r.bike_id = b.bike_id);
