SET spark.hadoop.fs.s3a.secret.key = canary-s3-secret;
