INSERT INTO crm.APP.OWNERS SELECT id, 1, worth * 2 FROM mart.pipeline;
