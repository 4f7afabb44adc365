CREATE TEMPORARY VIEW deals USING jdbc
OPTIONS (url 'jdbc:derby:memory:crm;create=true;user=app;password=canary-url-password', dbtable 'app.deals');
