INSERT INTO report.relayed SELECT stamped, CAST(shard AS STRING), MAP['at', ENCODE(CAST(spot AS STRING), 'UTF-8')] FROM live.receipts;
