WITH days AS (SELECT store_id, dt, sum(price) AS takings FROM retail.sales GROUP BY store_id, dt)
SELECT today.store_id, today.takings / earlier.takings AS growth
FROM days today JOIN days earlier ON today.store_id = earlier.store_id AND today.dt > earlier.dt;
