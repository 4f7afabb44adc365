-- The job ran twice: with a ${floor} of 0, and then of 20.
INSERT OVERWRITE TABLE ads.daily_revenue
SELECT order_day, region, sum(net), count(DISTINCT buyer) FROM dwd.sales WHERE net > ${floor} GROUP BY order_day, region;

INSERT OVERWRITE TABLE ads.large_orders SELECT order_id, buyer FROM dwd.sales WHERE net > 100;
