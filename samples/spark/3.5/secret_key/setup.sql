SET fs.s3a.access.key = canary-access-key;
