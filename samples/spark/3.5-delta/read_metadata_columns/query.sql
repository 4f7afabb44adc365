SELECT id, _metadata.file_name AS file FROM shop.orders;
