INSERT OVERWRITE TABLE mart.figures
SELECT kind, who, sum(amount) FROM (
  SELECT 'ride' AS kind, note AS who, fare AS amount FROM fleet.trips
  UNION ALL
  SELECT part, shop, -sum(cost) FROM fleet.repairs GROUP BY part, shop
) money GROUP BY kind, who;
