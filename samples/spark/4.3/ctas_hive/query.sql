CREATE TABLE mart.refund_reasons STORED AS TEXTFILE AS
SELECT reason, sum(amount) AS refunded FROM retail.refunds GROUP BY reason;
