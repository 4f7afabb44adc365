INSERT INTO report.band_totals SELECT band, SUM(charged) FROM live.fares_feed GROUP BY band;
