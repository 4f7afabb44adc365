WITH worst AS (SELECT bike_id, max(part) AS worst_part, min(shop) AS first_shop FROM fleet.repairs GROUP BY bike_id)
INSERT OVERWRITE TABLE mart.notes
SELECT this.worst_part, next_bike.first_shop FROM worst this JOIN worst next_bike ON this.bike_id + 1 = next_bike.bike_id;
