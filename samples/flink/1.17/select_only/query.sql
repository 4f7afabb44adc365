SELECT town, gross * 2 AS doubled FROM live.finished;
