MERGE INTO mart.accounts a USING fleet.riders r ON a.holder = r.rider_id
WHEN MATCHED AND r.plan = 'closed' THEN DELETE
WHEN MATCHED THEN UPDATE SET contact = r.email
WHEN NOT MATCHED THEN INSERT VALUES (r.rider_id, r.email, 5);
