-- case: catalog_read
-- expect: mart.pipeline.id <- crm.app.deals.id
-- expect: mart.pipeline.worth <- crm.app.deals.amount
INSERT INTO mart.pipeline SELECT id, amount / 2 FROM crm.APP.DEALS WHERE stage > 1;

-- case: catalog_pushed_aggregate
-- expect: mart.pipeline.id <- crm.app.deals.owner_id
-- expect: mart.pipeline.worth <- crm.app.deals.amount
INSERT INTO mart.pipeline SELECT owner_id, sum(amount) FROM crm.APP.DEALS WHERE stage > 0 GROUP BY owner_id;

-- case: catalog_pushed_top
-- expect: (query).id <- crm.app.deals.id
SELECT id FROM crm.APP.DEALS WHERE abs(stage - 2) < 5 ORDER BY amount DESC LIMIT 2;

-- case: catalog_write
-- expect: crm.app.owners.id <- mart.pipeline.id
-- expect: crm.app.owners.team <-
-- expect: crm.app.owners.quota <- mart.pipeline.worth
INSERT INTO crm.APP.OWNERS SELECT id, 1, worth * 2 FROM mart.pipeline;

-- case: view_with_password
-- expect: mart.pipeline.id <- app.deals.id
-- expect: mart.pipeline.worth <- app.deals.amount
CREATE TEMPORARY VIEW deals USING jdbc
OPTIONS (url 'jdbc:derby:memory:crm;create=true;user=app;password=canary-url-password', dbtable 'app.deals');
INSERT INTO mart.pipeline SELECT id, amount FROM deals WHERE stage = 2;
