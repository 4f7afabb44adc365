CREATE TABLE shop.refunds USING parquet AS SELECT 1L AS id, 3D AS gross, 1D AS tax, true AS approved;
