SELECT title, place, tag, concat(k, '=', v) AS label, box.width * box.height AS area
FROM retail.products
LATERAL VIEW posexplode(tags) t AS place, tag
LATERAL VIEW OUTER explode(labels) l AS k, v;
