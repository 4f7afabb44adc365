INSERT INTO mart.pipeline SELECT owner_id, sum(amount) FROM crm.APP.DEALS WHERE stage > 0 GROUP BY owner_id;
