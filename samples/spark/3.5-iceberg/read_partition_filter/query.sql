SELECT id FROM lake.mart.balances_mor WHERE region IN ('EU', 'it''s, far') AND (amt > 1 OR note LIKE 'a%');
