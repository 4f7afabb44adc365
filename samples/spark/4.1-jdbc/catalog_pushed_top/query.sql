SELECT id FROM crm.APP.DEALS WHERE abs(stage - 2) < 5 ORDER BY amount DESC LIMIT 2;
