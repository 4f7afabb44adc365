
-- A stream's sink is known only by its location.
ALTER TABLE mart.clicks SET LOCATION 'file:/tmp/lake/mart.db/clicks';
