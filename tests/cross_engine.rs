//! One query, recorded on every engine and version, has one lineage.

mod common;

use common::{Case, read};
use serde_json::json;

const EXPECTED: [&str; 5] = [
    "name direct: shop.customers.name identity",
    "region direct: shop.orders.region identity",
    "spend aggregate: shop.orders.discount aggregation, shop.orders.total aggregation",
    "big_orders aggregate: shop.orders.id aggregation, shop.orders.total conditional",
    "label function: shop.customers.name transformation",
];

#[test]
fn every_engine_gives_the_same_sources_roles_and_transform_types() {
    for (engine, form) in [("spark", "plan.extended.txt"), ("hive", "plan.extended.txt"), ("flink", "plan.explain.txt")]
    {
        let cases: Vec<_> =
            Case::all_of(engine).into_iter().filter(|case| case.folder.ends_with("cross_engine")).collect();
        assert!(cases.len() >= 3, "{engine} has {} recordings", cases.len());
        for case in cases {
            let records = case.analyzer().lineage(&read(case.folder.join(form))).unwrap();
            let word = |value: serde_json::Value| value.as_str().unwrap().to_owned();
            let describe = |column: &unplan::lineage::Column| {
                let sources = column.source_columns.iter();
                let mut sources: Vec<_> = sources
                    .map(|it| format!("{}.{} {}", it.source_table, it.source_column, word(json!(it.role))))
                    .collect();
                sources.sort();
                let (name, kind) = (column.target_column.as_deref().unwrap(), word(json!(column.transform_type)));
                format!("{name} {kind}: {}", sources.join(", "))
            };
            assert_eq!(records[0].columns().map(describe).collect::<Vec<_>>(), EXPECTED, "{}", case.folder.display());
        }
    }
}
