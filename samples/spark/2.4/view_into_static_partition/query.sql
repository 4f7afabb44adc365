INSERT OVERWRITE TABLE mart.ledger PARTITION (dt = '2026-03-01', kind = 'sale')
SELECT sale_id, net FROM retail.net_sales WHERE dt = '2026-03-01';
