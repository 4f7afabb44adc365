-- A ride-hailing service. Hosts and passwords are made up.
CREATE DATABASE live;
CREATE DATABASE staff;
CREATE DATABASE archive;
CREATE DATABASE report;
CREATE DATABASE shop;
CREATE DATABASE mart;

CREATE FUNCTION grid_cell AS 'Functions$GridCell';
CREATE FUNCTION route_stops AS 'Functions$RouteStops';

CREATE TABLE live.rides (
  id BIGINT NOT NULL,
  rider_id BIGINT,
  driver_id BIGINT,
  city STRING,
  state STRING,
  fare DECIMAL(10, 2),
  tip DECIMAL(10, 2),
  km DOUBLE,
  route STRING,
  started TIMESTAMP(3),
  gross AS fare + tip,
  seen AS PROCTIME(),
  WATERMARK FOR started AS started - INTERVAL '2' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'rides',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'properties.sasl.jaas.config' = 'PlainLoginModule required username="app" password="canary-jaas";',
  'format' = 'json'
);

CREATE TABLE live.ratings (
  id BIGINT,
  ride_id BIGINT,
  driver_id BIGINT,
  stars INT,
  state STRING,
  rated TIMESTAMP(3),
  WATERMARK FOR rated AS rated
) WITH (
  'connector' = 'kafka',
  'topic' = 'ratings',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE live.pings (
  log_offset BIGINT METADATA FROM 'offset' VIRTUAL,
  car ROW<plate STRING, spot ROW<lat DOUBLE, lon DOUBLE>>,
  alerts ARRAY<ROW<code STRING, severity INT>>,
  sensors MAP<STRING, DOUBLE>,
  speed INT,
  millis BIGINT,
  logged TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
  sent AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR sent AS sent - INTERVAL '1' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'pings',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE live.tariffs (
  city STRING,
  per_km DOUBLE,
  changed TIMESTAMP(3),
  WATERMARK FOR changed AS changed,
  PRIMARY KEY (city) NOT ENFORCED
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'tariffs',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'key.format' = 'json',
  'value.format' = 'json'
);

CREATE TABLE live.`survey answers` (
  `rider id` BIGINT,
  `rider` STRING,
  `why, though?` STRING,
  `score (0-10)` INT,
  `a AS b` STRING,
  `ville.départ` STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'survey',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE live.fares_feed (
  ride BIGINT,
  charged DECIMAL(10, 2),
  band STRING,
  booked_on STRING,
  origin STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'fares',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE staff.drivers (
  id BIGINT,
  name STRING,
  city STRING,
  grade INT,
  mentor_id BIGINT,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:mysql://db.example.com:3306/fleet',
  'table-name' = 'driver',
  'username' = 'planner',
  'password' = 'canary-jdbc'
);

CREATE TABLE archive.trips (
  id BIGINT,
  driver_id BIGINT,
  fare DECIMAL(10, 2),
  km DOUBLE,
  ended TIMESTAMP(3),
  `day` STRING,
  district STRING
) PARTITIONED BY (`day`, district)
WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/archive/trips', 'format' = 'json');

CREATE TABLE archive.cars (
  id BIGINT,
  driver_id BIGINT,
  make STRING,
  seats INT
) WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/archive/cars', 'format' = 'json');

CREATE TABLE shop.orders (
  id BIGINT,
  customer_id BIGINT,
  total DOUBLE,
  discount DOUBLE,
  status STRING,
  region STRING
) WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/shop/orders', 'format' = 'json');

CREATE TABLE shop.customers (
  id BIGINT,
  name STRING
) WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/shop/customers', 'format' = 'json');

CREATE VIEW live.finished AS
SELECT id AS ride_id, driver_id, LOWER(city) AS town, gross, started FROM live.rides WHERE state IN ('paid', 'rated');

CREATE TABLE mart.customer_spend (
  name STRING,
  region STRING,
  spend DOUBLE,
  big_orders BIGINT,
  label STRING
) WITH ('connector' = 'blackhole');

CREATE TABLE report.fares (
  ride_id BIGINT,
  amount DECIMAL(10, 2),
  length_band STRING,
  ride_date STRING,
  channel STRING
) WITH (
  'connector' = 'kafka',
  'topic' = 'fares',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'format' = 'json'
);

CREATE TABLE report.band_totals (
  band STRING,
  total DECIMAL(38, 2),
  PRIMARY KEY (band) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:mysql://db.example.com:3306/fleet',
  'table-name' = 'band_totals',
  'username' = 'planner',
  'password' = 'canary-jdbc'
);

CREATE TABLE report.survey (
  who BIGINT,
  reason STRING,
  score INT,
  town STRING
) WITH ('connector' = 'blackhole');

CREATE TABLE report.positions (
  plate STRING,
  cell STRING,
  fuel DOUBLE,
  first_alert STRING,
  source_offset BIGINT,
  plate_length AS CHAR_LENGTH(plate),
  stamped TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'
) WITH (
  'connector' = 'kafka',
  'topic' = 'positions',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'format' = 'json'
);

CREATE TABLE report.pairs (
  id BIGINT,
  label STRING
) WITH ('connector' = 'blackhole');

CREATE TABLE report.rated_rides (
  rating_id BIGINT,
  ride_id BIGINT,
  rating_state STRING,
  ride_state STRING
) WITH ('connector' = 'blackhole');

CREATE TABLE report.mentors (
  pupil STRING,
  mentor STRING,
  gap INT
) WITH ('connector' = 'blackhole');

CREATE TABLE report.quotes (
  ride_id BIGINT,
  price DOUBLE
) WITH ('connector' = 'blackhole');

CREATE TABLE report.ride_drivers (
  ride_id BIGINT,
  driver STRING,
  home STRING,
  away STRING
) WITH ('connector' = 'blackhole');

CREATE TABLE report.city_stats (
  city STRING,
  riders BIGINT,
  mean_km DOUBLE,
  top_fare DECIMAL(10, 2),
  rides BIGINT
) WITH ('connector' = 'blackhole');

CREATE TABLE report.rollups (
  city STRING,
  state STRING,
  km DOUBLE
) WITH ('connector' = 'blackhole');

CREATE TABLE report.windows (
  opens TIMESTAMP(3),
  closes TIMESTAMP(3),
  city STRING,
  km DOUBLE
) WITH ('connector' = 'blackhole');

CREATE TABLE report.slumps (
  driver_id BIGINT,
  since_ride BIGINT,
  fall INT
) WITH ('connector' = 'blackhole');

CREATE TABLE report.model_days (
  make STRING,
  driver STRING,
  trips BIGINT,
  mean_km DOUBLE,
  `day` STRING
) PARTITIONED BY (`day`)
WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/report/model_days', 'format' = 'json');

CREATE TABLE report.shares (
  trip_id BIGINT,
  place BIGINT,
  share DOUBLE,
  later_fare DECIMAL(10, 2)
) WITH ('connector' = 'blackhole');

CREATE TABLE report.two_sums (
  longest DOUBLE,
  cheapest DECIMAL(10, 2)
) WITH ('connector' = 'blackhole');

CREATE TABLE report.places (
  by_driver BIGINT,
  by_district BIGINT
) WITH ('connector' = 'blackhole');

CREATE TABLE live.receipts (
  stamped TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL,
  body STRING,
  shard INT METADATA FROM 'partition' VIRTUAL,
  spot BIGINT METADATA FROM 'offset' VIRTUAL
) WITH (
  'connector' = 'kafka',
  'topic' = 'receipts',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE report.relayed (
  sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
  body STRING,
  tags MAP<STRING, BYTES> METADATA FROM 'headers'
) WITH (
  'connector' = 'kafka',
  'topic' = 'relayed',
  'properties.bootstrap.servers' = 'broker.example.com:9092',
  'format' = 'json'
);

CREATE TABLE archive.long_rides (
  id BIGINT,
  city STRING
) WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/archive/long_rides', 'format' = 'json');

CREATE TABLE archive.complaints (
  driver_id BIGINT,
  state STRING
) WITH ('connector' = 'filesystem', 'path' = '/tmp/warehouse/archive/complaints', 'format' = 'json');
