FROM fleet.repairs r JOIN fleet.bikes b ON r.bike_id = b.bike_id
INSERT OVERWRITE TABLE mart.figures SELECT b.model, r.part, sum(r.cost) GROUP BY b.model, r.part
INSERT INTO TABLE mart.notes SELECT r.shop, b.bought WHERE r.cost > 50;
