INSERT INTO report.pairs SELECT speed * a.severity, a.code FROM live.pings CROSS JOIN UNNEST(alerts) AS a (code, severity);
