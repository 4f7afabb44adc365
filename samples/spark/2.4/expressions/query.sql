SELECT sale_id,
       quantity * price AS gross,
       CASE WHEN quantity > 3 THEN 'bulk' ELSE note END AS size,
       concat(note, ', (', substr(card_number, -4)) AS receipt,
       'EUR' AS currency
FROM retail.sales
WHERE dt >= '2026-03-01' AND discount < 5;
