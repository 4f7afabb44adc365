SET spark.sql.adaptive.enabled = false;
SET spark.sql.autoBroadcastJoinThreshold = -1;
