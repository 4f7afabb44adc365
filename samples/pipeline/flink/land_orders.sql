INSERT INTO lake.order_files
SELECT order_id, customer_id, email, price_cents * quantity / 100e0, discount_cents / 100e0, coupon, state,
  DATE_FORMAT(paid_at, 'yyyy-MM-dd')
FROM live.checkouts
WHERE quantity > 0;
