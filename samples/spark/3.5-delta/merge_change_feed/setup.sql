CREATE TABLE mart.tracked USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')
AS SELECT 1L AS id, 0D AS amt, 'a' AS note;
