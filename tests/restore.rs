//! A random query is built twice, as written and as an optimiser leaves it. Restoring must give the first back.

use std::collections::BTreeSet;

use bumpalo::Bump;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use unplan::catalog::Catalog;
use unplan::grammar::{Engine, Grammar};
use unplan::lineage::{self, Record};
use unplan::plan::{
    Evidence, ExprId, Field, Infix, JoinKind, Literal, NodeId, Op, Operator, Phase, Plan, Relation, Scan, Unary, Write,
    WriteMode,
};
use unplan::{restore, spark, sql};

const WIDTH: usize = 5;
const TABLES: usize = 16;
const GRAMMAR: &str = "engine = 'spark'\nfolds-filtered-columns = true";

#[derive(Debug, Clone)]
enum Query {
    Table,
    /// `WHERE column = 'a value of its own'`.
    Pin(Box<Query>, Index),
    Select(Box<Query>, Vec<Value>),
    Join(Box<Query>, Box<Query>, Index, Index),
    /// Groups by one column and sums another.
    Group(Box<Query>, Index, Index),
    Union(Box<Query>, Box<Query>),
}

#[derive(Debug, Clone)]
enum Value {
    Column(Index),
    /// A literal of the author's, which must never gain a source.
    Written,
    Concat(Index, Index),
}

fn queries() -> impl Strategy<Value = Query> {
    let value = prop_oneof![
        3 => any::<Index>().prop_map(Value::Column),
        1 => Just(Value::Written),
        2 => any::<(Index, Index)>().prop_map(|(a, b)| Value::Concat(a, b)),
    ];
    Just(Query::Table).prop_recursive(4, 12, 2, move |query| {
        let query = query.prop_map(Box::new);
        prop_oneof![
            3 => (query.clone(), any::<Index>()).prop_map(|(query, column)| Query::Pin(query, column)),
            3 => (query.clone(), prop::collection::vec(value.clone(), 1..5)).prop_map(|(query, values)| Query::Select(query, values)),
            2 => (query.clone(), query.clone(), any::<(Index, Index)>()).prop_map(|(left, right, (a, b))| Query::Join(left, right, a, b)),
            1 => (query.clone(), any::<(Index, Index)>()).prop_map(|(query, (key, sum))| Query::Group(query, key, sum)),
            1 => (query.clone(), query).prop_map(|(left, right)| Query::Union(left, right)),
        ]
    })
}

/// A column of the query. The optimised plan makes it only when something uses it.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Stored(NodeId, usize),
    Made(ExprId),
    /// A column that a filter holds to this value.
    Pinned(&'a Slot<'a>, &'a str),
    Constant(ExprId),
}

struct Builder<'a> {
    plan: Plan<'a>,
    optimise: bool,
    tables: usize,
    pins: usize,
    stored: Vec<((NodeId, usize), ExprId)>,
}

impl<'a> Builder<'a> {
    fn statement(mut self, query: &Query) -> Plan<'a> {
        let (input, row) = self.build(query);
        let columns = self.columns(&row);
        let select = self.plan.add(Operator::Project, "", &[input], &columns);
        let names = (0..row.len()).map(|position| Some(self.plan.text(&format!("out{position}")))).collect();
        let write = Write { names, ..Write::to(Relation::Table("db.target"), WriteMode::Insert) };
        let root = self.plan.add_over(Operator::Write(Box::new(write)), "", select);
        self.plan.roots.push(root);
        self.plan
    }

    /// A use of `slot`. Folding makes it a literal, and pruning a position among the table's columns.
    fn value(&mut self, slot: Slot<'a>) -> ExprId {
        match slot {
            Slot::Pinned(_, value) if self.optimise => {
                let literal = self.plan.literal(Literal::Text(value));
                self.plan.expr(Op::Cast("string"), &[literal])
            }
            Slot::Pinned(column, _) => self.value(*column),
            Slot::Made(id) | Slot::Constant(id) => id,
            Slot::Stored(scan, position) => {
                if let Some((_, id)) = self.stored.iter().find(|(key, _)| *key == (scan, position)) {
                    return *id;
                }
                let name = self.plan.text(&format!("c{position}"));
                let field = if self.optimise { Field::Position(position as u32) } else { Field::Name(name) };
                let stored = self.plan.stored(scan, field);
                let id = self.plan.column(name, stored);
                self.stored.push(((scan, position), id));
                self.plan[scan].output = self.plan.list(&[self.plan[scan].output, &[id]].concat());
                id
            }
        }
    }

    fn columns(&mut self, row: &[Slot<'a>]) -> Vec<ExprId> {
        let column = |&slot: &Slot<'a>| {
            let value = self.value(slot);
            self.plan.column("_col", value)
        };
        row.iter().map(column).collect()
    }

    fn build(&mut self, query: &Query) -> (NodeId, Vec<Slot<'a>>) {
        match query {
            Query::Table => {
                self.tables += 1;
                let name = self.plan.text(&format!("db.t{}", self.tables));
                let scan = self.plan.add_scan("", Scan::of(Relation::Table(name)));
                (scan, (0..WIDTH).map(|position| Slot::Stored(scan, position)).collect())
            }
            Query::Pin(input, column) => self.pin(input, *column),
            Query::Select(input, values) => self.select(input, values),
            Query::Join(left, right, a, b) => self.join([left, right], [*a, *b]),
            Query::Group(input, key, summed) => self.group(input, *key, *summed),
            Query::Union(left, right) => {
                let mut branches = Vec::new();
                for branch in [left, right] {
                    let (input, row) = self.build(branch);
                    let columns = self.columns(&row[..1]);
                    branches.push(self.plan.add(Operator::Project, "", &[input], &columns));
                }
                let union = self.plan.add_union("", &branches);
                (union, vec![Slot::Made(self.plan[union].output[0])])
            }
        }
    }

    fn pin(&mut self, input: &Query, column: Index) -> (NodeId, Vec<Slot<'a>>) {
        let (input, mut row) = self.build(input);
        let position = column.index(row.len());
        // The optimiser would settle a filter on a constant by itself.
        let Slot::Stored(..) = row[position] else { return (input, row) };
        self.pins += 1;
        let value = self.plan.text(&format!("{}-pinned", "abcdefghijklmnopqrstuvwxyz".split_at(self.pins % 26).1));
        let (column, literal) = (self.value(row[position]), self.plan.literal(Literal::Text(value)));
        let mut terms = vec![self.plan.infix(column, Infix::Eq, literal)];
        terms.extend(self.optimise.then(|| self.plan.unary(Unary::IsNotNull, column)));
        let condition = self.plan.all_of(&terms).unwrap();
        row[position] = Slot::Pinned(self.plan.arena().alloc(row[position]), value);
        (self.plan.add(Operator::Filter(condition), "", &[input], &[]), row)
    }

    fn select(&mut self, input: &Query, values: &[Value]) -> (NodeId, Vec<Slot<'a>>) {
        let (input, row) = self.build(input);
        let (mut slots, mut columns) = (Vec::new(), Vec::new());
        for value in values {
            let (made, kind): (_, fn(ExprId) -> Slot<'a>) = match value {
                // A folded column is carried no further: its literal appears where it is next used.
                Value::Column(index) if matches!(index.get(&row), Slot::Pinned(..)) => {
                    slots.push(*index.get(&row));
                    continue;
                }
                Value::Column(index) => (self.value(*index.get(&row)), Slot::Made),
                Value::Written => (self.plan.literal(Literal::Text("written")), Slot::Constant),
                Value::Concat(a, b) => {
                    let args = [self.value(*a.get(&row)), self.value(*b.get(&row))];
                    (self.plan.call("concat", &args), Slot::Made)
                }
            };
            let made = if self.optimise { self.plan.call("knownnotnull", &[made]) } else { made };
            columns.push(self.plan.column("_col", made));
            slots.push(kind(*columns.last().unwrap()));
        }
        (self.plan.add(Operator::Project, "", &[input], &columns), slots)
    }

    fn join(&mut self, sides: [&Query; 2], keys: [Index; 2]) -> (NodeId, Vec<Slot<'a>>) {
        let [(left, mut row), (right, right_row)] = sides.map(|side| self.build(side));
        let slots = [*keys[0].get(&row), *keys[1].get(&right_row)];
        let keys = slots.map(|slot| self.value(slot));
        let mut terms = vec![self.plan.infix(keys[0], Infix::Eq, keys[1])];
        if self.optimise {
            terms.push(self.plan.call("might_contain", &[keys[0]]));
        }
        let condition = self.plan.all_of(&terms);
        row.extend(right_row);
        (self.plan.add(Operator::Join(JoinKind::Inner, condition), "", &[left, right], &[]), row)
    }

    fn group(&mut self, input: &Query, key: Index, summed: Index) -> (NodeId, Vec<Slot<'a>>) {
        let (mut input, row) = self.build(input);
        let key = self.columns(&[*key.get(&row)])[0];
        let mut value = self.value(*summed.get(&row));
        if self.optimise {
            let partial = self.plan.aggregate("count", &[value], false, Phase::Partial);
            value = self.plan.column("_col", partial);
            input = self.plan.add(Operator::Pass, "", &[input], &[key, value]);
        }
        let (name, phase) = if self.optimise { ("sum", Phase::Merge) } else { ("count", Phase::Whole) };
        let total = self.plan.aggregate(name, &[value], false, phase);
        let total = self.plan.column("_col", total);
        let keys = self.plan.list(&[key]);
        (
            self.plan.add(Operator::Aggregate(keys), "", &[input], &[key, total]),
            vec![Slot::Made(key), Slot::Made(total)],
        )
    }
}

fn lineage(query: &Query, optimise: bool) -> Record {
    let columns: Vec<String> = (0..WIDTH).map(|position| format!("c{position} STRING")).collect();
    let ddl: String = (1..=TABLES).map(|table| format!("CREATE TABLE db.t{table} ({});", columns.join(", "))).collect();
    let mut catalog = Catalog::default();
    assert_eq!(sql::read_ddl(&ddl, &mut catalog), []);
    let (arena, grammar) = (Bump::new(), Grammar::<spark::Kind>::load(Engine::Spark, [GRAMMAR]).unwrap());
    let builder =
        Builder { plan: Plan::new(&arena, &grammar.vocabulary), optimise, tables: 0, pins: 0, stored: Vec::new() };
    let mut plan = builder.statement(query);
    restore::bind(&mut plan, &catalog);
    if optimise {
        restore::undo_optimiser(&mut plan, &catalog);
    }
    lineage::trace(&plan, false)
}

/// All that `record` says, but for its evidence.
fn facts(record: &Record) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for column in record.columns() {
        let name = column.target_column.as_ref().unwrap();
        facts.insert(format!("{name} = {} [{:?}]", column.transform_expr, column.transform_type));
        let sources = column.source_columns.iter();
        facts.extend(sources.map(|it| format!("{name} <- {}.{} [{:?}]", it.source_table, it.source_column, it.role)));
    }
    let indirect = record.outputs[0].indirect.iter();
    facts
        .extend(indirect.map(|it| format!("{:?} {}.{}: {}", it.role, it.source_table, it.source_column, it.condition)));
    for input in &record.inputs {
        facts.extend(input.read_columns.iter().map(|column| format!("reads {}.{column}", input.table)));
    }
    facts
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, max_shrink_iters: 60, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn restoring_gives_back_the_lineage_as_written(query in queries()) {
        let (written, restored) = (lineage(&query, false), lineage(&query, true));
        prop_assert!(written.is_complete());
        prop_assert_eq!(facts(&restored), facts(&written));
        // A folded literal may be the author's, so a column that holds one is never sure.
        for column in restored.columns() {
            let is_inferred = column.source_columns.iter().any(|source| source.evidence == Evidence::Inferred);
            prop_assert!(!(is_inferred && column.is_complete()));
        }
    }
}
