SELECT title, slots * 2 FROM fleet.docks WHERE district LIKE 'North%' LIMIT 5;
