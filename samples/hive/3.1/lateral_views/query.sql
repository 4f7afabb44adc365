INSERT OVERWRITE TABLE mart.figures
SELECT fault, concat(gauge, get_json_object(p.payload, '$.unit')), reading + p.spot.lat
FROM fleet.pings p
LATERAL VIEW OUTER explode(p.faults) f AS fault
LATERAL VIEW explode(p.gauges) g AS gauge, reading;
