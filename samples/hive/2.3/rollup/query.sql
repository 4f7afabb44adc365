INSERT OVERWRITE TABLE mart.figures
SELECT shop, part, sum(cost) FROM fleet.repairs GROUP BY shop, part WITH ROLLUP HAVING count(bike_id) > 3;
