INSERT INTO mart.pipeline SELECT id, amount / 2 FROM crm.APP.DEALS WHERE stage > 1;
