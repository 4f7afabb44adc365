//! `--schema`: DDL as people write it and as the engines print it.

use unplan::catalog::{Catalog, ColumnKind};
use unplan::sql::read_ddl;

fn catalog(ddl: &str) -> Catalog {
    let mut catalog = Catalog::default();
    assert_eq!(read_ddl(ddl, &mut catalog), []);
    catalog
}

/// `name type, name type`
fn columns(catalog: &Catalog, table: &str) -> String {
    let columns = &catalog.table(table).unwrap_or_else(|| panic!("{table} is not defined")).columns;
    let described = columns.iter().map(|column| format!("{} {}", column.name, column.data_type).trim().to_owned());
    described.collect::<Vec<_>>().join(", ")
}

fn dataset(catalog: &Catalog, table: &str) -> String {
    let dataset = catalog.table(table).unwrap().dataset.as_ref();
    dataset.map_or_else(String::new, |dataset| format!("{} {}", dataset.namespace, dataset.name))
}

#[test]
fn partition_columns_come_last_unless_the_format_keeps_their_place() {
    let catalog = catalog(
        "CREATE EXTERNAL TABLE hive_style (a INT) PARTITIONED BY (day STRING COMMENT 'a; b') STORED AS ORC;
         CREATE TABLE spark_style (hr INT, day STRING, a INT) USING parquet PARTITIONED BY (day, hr);
         CREATE TABLE iceberg (day STRING, ts TIMESTAMP, a INT) USING iceberg PARTITIONED BY (day, bucket(8, a));
         CREATE TABLE inferred USING parquet PARTITIONED BY (day STRING) LOCATION '/data/x';",
    );
    assert_eq!(columns(&catalog, "hive_style"), "a int, day string");
    assert_eq!(columns(&catalog, "default.spark_style"), "a int, day string, hr int");
    assert_eq!(columns(&catalog, "iceberg"), "day string, ts timestamp, a int");
    assert_eq!(columns(&catalog, "inferred"), "");
}

#[test]
fn types_have_one_spelling() {
    let catalog = catalog(
        "CREATE TABLE t (a DECIMAL(16, 2), b ARRAY<STRUCT<Id: BIGINT COMMENT 'x', m: MAP<STRING, ARRAY<INT>>>>,
           c ROW<`x y` INT NOT NULL 'note', z ROW(q STRING)>, d INT ARRAY, e TIMESTAMP(3) WITH LOCAL TIME ZONE,
           1st_day date, key int, `order` double precision, 金额 int, comment string, primary varchar(3))",
    );
    assert_eq!(
        columns(&catalog, "t"),
        "a decimal(16,2), b array<struct<Id:bigint,m:map<string,array<int>>>>, \
         c struct<`x y`:int,z:struct<q:string>>, d array<int>, e timestamp(3) with local time zone, \
         1st_day date, key int, order double, 金额 int, comment string, primary varchar(3)"
    );
}

#[test]
fn flink_tables_keep_their_kinds_of_column_and_only_the_options_that_name_a_dataset() {
    let catalog = catalog(
        r"CREATE TABLE clicks (
            day STRING, id BIGINT, off BIGINT METADATA FROM 'offset' VIRTUAL, headers MAP<STRING, BYTES> METADATA,
            twice AS id * 2 COMMENT 'x', ts TIMESTAMP(3),
            WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, CONSTRAINT pk PRIMARY KEY (id) NOT ENFORCED
          ) PARTITIONED BY (day) WITH ('connector' = 'kafka', 'topic' = 'clicks', 'csv.escape-character' = '\',
            'properties.bootstrap.servers' = 'k1:9092,k2:9092', 'properties.ssl.key.password' = 'canary');
          CREATE TABLE copy (extra INT) WITH ('topic' = 'copies') LIKE clicks (EXCLUDING GENERATED);
          CREATE TABLE db (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'jdbc', 'table-name' = 'users',
            'url' = 'jdbc:postgresql://app:canary@pg/crm?password=canary', 'password' = 'canary');
          CREATE TABLE cdc (id INT) WITH ('connector' = 'mysql-cdc', 'hostname' = 'my', 'password' = 'canary',
            'database-name' = 'shop', 'table-name' = 'order_[0-9]+');",
    );
    let clicks = catalog.table("default_database.clicks").unwrap();
    let written: Vec<_> = clicks.written_columns().map(|column| column.name.as_str()).collect();
    assert_eq!(written, ["day", "id", "ts", "headers"]);
    assert_eq!(clicks.columns[2].kind, ColumnKind::Metadata { key: "offset".into(), writable: false });
    assert_eq!(clicks.columns[4].kind, ColumnKind::Computed("id * 2".into()));
    assert!(clicks.columns[1].not_null);
    assert!(columns(&catalog, "copy").ends_with("headers map<string,bytes>, ts timestamp(3), extra int"));
    assert_eq!(dataset(&catalog, "clicks"), "kafka://k1:9092 clicks");
    assert_eq!(dataset(&catalog, "copy"), "kafka://k1:9092 copies");
    assert_eq!(dataset(&catalog, "db"), "postgres://pg:5432 crm.public.users");
    assert_eq!(dataset(&catalog, "cdc"), "mysql://my:3306 shop.order_[0-9]+");
    assert!(!format!("{catalog:?}").contains("canary"));
}

#[test]
fn statements_need_no_semicolon_and_may_come_in_a_console_box() {
    let catalog = catalog(
        "hive> use ods;\nOK\nCREATE TABLE `a`(\n  `x` int)\nROW FORMAT DELIMITED NULL DEFINED AS ''\n\
         STORED AS INPUTFORMAT 'i' OUTPUTFORMAT 'o'\nLOCATION\n  'hdfs://nn:8020/w/a'\nTime taken: 0.1 seconds\n\
         +------+\n| createtab_stmt |\n+------+\n| CREATE TABLE `dw.b`(  |\n|   `y` int)  |\n+------+\n\
         CREATE TABLE spark_catalog.dw.c (z INT)\r\nUSING parquet\r\nCREATE VIEW v (n) AS SELECT x FROM a",
    );
    assert_eq!(["ods.a", "dw.b", "dw.c"].map(|table| columns(&catalog, table)), ["x int", "y int", "z int"]);
    assert_eq!(dataset(&catalog, "ods.a"), "hdfs://nn:8020 /w/a");
    assert_eq!(catalog.table("ods.v").unwrap().view.as_deref(), Some("SELECT x FROM a"));
}

#[test]
fn alter_and_drop_apply_in_order() {
    let catalog = catalog(
        "ADD JAR /lib/*.jar; SET note=it's; SET hivevar:db=dw; USE ${hivevar:db};
         CREATE TABLE t (a INT, b INT) PARTITIONED BY (day STRING);
         CREATE TABLE IF NOT EXISTS t (other INT);
         ALTER TABLE t ADD COLUMNS (c INT COMMENT 'new', d INT) CASCADE;
         ALTER TABLE t ADD IF NOT EXISTS PARTITION (day = '1') LOCATION '/elsewhere';
         ALTER TABLE t CHANGE COLUMN a kind STRING AFTER b;
         ALTER TABLE t RENAME COLUMN c TO e;
         ALTER TABLE t ALTER COLUMN d FIRST;
         CREATE TABLE u LIKE t;
         ALTER TABLE u DROP COLUMNS (b, e);
         ALTER TABLE u RENAME TO w;
         CREATE TABLE gone (a INT); INSERT INTO gone VALUES (1); DROP TABLE IF EXISTS gone PURGE;",
    );
    assert_eq!(columns(&catalog, "dw.t"), "d int, b int, kind string, e int, day string");
    assert_eq!(columns(&catalog, "dw.w"), "d int, kind string, day string");
    assert_eq!(catalog.tables().count(), 2);
}

#[test]
fn a_broken_statement_costs_only_its_table_and_shows_no_secret() {
    let mut catalog = Catalog::default();
    let warnings = read_ddl(
        "CREATE TABLE lost_comma (a INT b INT);\n\
         CREATE TABLE stray (a INT COMMENT 'it's', b INT) WITH ('password' = 'canary');\n\
         CREATE TABLE good (a INT);\n\
         CREATE TABLE stale (a INT);\n\
         ALTER TABLE stale ADD COLUMNS (b MAP<INT);",
        &mut catalog,
    );
    assert_eq!(warnings.iter().map(|warning| warning.line).collect::<Vec<_>>(), [Some(1), Some(2), Some(5)]);
    assert!(warnings[0].message.contains("lost_comma: expected a comma"), "{}", warnings[0]);
    assert!(!format!("{warnings:?}").contains("canary"));
    assert_eq!(catalog.tables().map(|table| table.name.as_str()).collect::<Vec<_>>(), ["good"]);
}

#[test]
fn deep_types_are_refused() {
    let ddl = format!("CREATE TABLE t (a {}INT{})", "ARRAY<".repeat(50_000), ">".repeat(50_000));
    assert_eq!(read_ddl(&ddl, &mut Catalog::default()).len(), 1);
}
