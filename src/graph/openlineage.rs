//! OpenLineage events to records.
//!
//! A run's events each tell a part: one may have the inputs, another the lineage, and a third only that it failed.
//! They are merged, the latest of each facet winning, so that their order does not matter.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;
use super::declared::source;
use super::ingest::{Field, Ingest};
use super::names::is_file_system;
use super::prepare::input_of;
use super::store::{Queries, pack, to_json, unpack};
use super::variant::{Digest, digest};
use crate::grammar::Engine;
use crate::lineage::{
    Column, Gap, Indirect, IndirectRole, Outcome, Output, OutputKind, Record, Role, Run, Status, TransformType,
};
use crate::plan::{Dataset, Evidence, GapCode, WriteMode};
use crate::{Error, secrets};

const RUN_FACETS: [&str; 5] = ["parent", "processing_engine", "errorMessage", "unplan_lineage", "jobType"];
const DATASET_FACETS: [&str; 6] =
    ["columnLineage", "lineage", "schema", "symlinks", "lifecycleStateChange", "outputStatistics"];

/// Each facet, with the time of its event.
type Facets = BTreeMap<String, (Timestamp, Value)>;
/// By namespace and name.
type Datasets = BTreeMap<String, BTreeMap<String, Facets>>;

/// What one or more events of a run say.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Events {
    #[serde(skip)]
    key: Digest,
    run: Option<String>,
    job: Option<String>,
    start: Timestamp,
    end: Timestamp,
    outcome: Outcome,
    facets: Facets,
    inputs: Datasets,
    outputs: Datasets,
}

/// Why [`Ingest::event`] would refuse `event`, whatever the state of the store.
pub fn check_event(event: &Value) -> Result<()> {
    Events::read(event).map(drop)
}

impl Ingest<'_> {
    /// Adds one OpenLineage event: of a run, a job or a dataset.
    pub fn event(&mut self, event: &Value) -> Result<()> {
        let events = Events::read(event)?;
        self.atomically(|ingest| ingest.store_events(events))
    }

    pub(super) fn store_events(&mut self, mut events: Events) -> Result<()> {
        for (namespace, name, facets) in each(&events.inputs).chain(each(&events.outputs)) {
            let (table, dataset) = named(namespace, name, Some(facets));
            let field = |field: &Value| Field {
                name: text(&field["name"]).into(),
                data_type: text(&field["type"]).into(),
                partition: false,
            };
            let fields: Vec<_> = items(&facet(facets, "schema")["fields"]).iter().map(field).collect();
            // Our own events list such fields for receivers that need a schema. They declare nothing.
            if !fields.is_empty() && fields.iter().all(|field| field.data_type != "unknown") {
                self.store_schema(&self.preparer.reference(&table, dataset.as_ref(), false), &fields, events.end)?;
            }
        }
        let sql = "SELECT json FROM events WHERE execution = ?";
        if let Some(earlier) = self.connection.optional(sql, [events.key], |row| row.get::<_, Vec<u8>>(0))? {
            events.merge(unpack(&earlier)?);
        }
        let values = (events.key, events.end.as_millisecond(), pack(to_json(&events).as_bytes()));
        self.connection.change("REPLACE INTO events VALUES (?, ?, ?)", values)?;
        let mut execution = self.preparer.prepare(events.record());
        // What is merged is always further along than what it replaces.
        (execution.key, execution.rank) = (events.key, Vec::new());
        if execution.engine.is_empty() {
            execution.engine =
                Some(events.engine()).filter(|name| !name.is_empty()).unwrap_or("openlineage".to_owned());
        }
        self.store_execution(&execution)
    }
}

impl Events {
    pub fn read(event: &Value) -> Result<Self> {
        let time = text(&event["eventTime"]);
        // Some producers leave out the offset.
        let time = time.parse().or_else(|_| format!("{time}Z").parse::<Timestamp>());
        let time = time.map_err(|_| Error::new("this OpenLineage event has no valid eventTime"))?;
        let (run, job) = (event["run"]["runId"].as_str(), event["job"]["name"].as_str());
        if job.is_none() && !event["dataset"].is_object() {
            return Err(Error::new("this OpenLineage event names neither a job nor a dataset"));
        }
        let datasets = |list: &[Value]| {
            let mut datasets = Datasets::new();
            for dataset in list {
                let name = dataset["name"]
                    .as_str()
                    .ok_or_else(|| Error::new("a dataset of this OpenLineage event has no name"))?;
                let facets = facets([&dataset["facets"], &dataset["outputFacets"]], &DATASET_FACETS, time);
                datasets.entry(masked(text(&dataset["namespace"]))).or_default().insert(masked(name), facets);
            }
            Ok::<_, Error>(datasets)
        };
        let outputs = event.get("dataset").map_or(items(&event["outputs"]), std::slice::from_ref);
        let events = Self {
            key: digest(
                run.map_or_else(|| to_json(&(job, time, &event["dataset"]["name"])), |run| format!("run {run}")),
            ),
            run: run.map(masked),
            job: job.map(masked),
            start: time,
            end: time,
            outcome: match text(&event["eventType"]) {
                "COMPLETE" => Outcome::Succeeded,
                "FAIL" | "ABORT" => Outcome::Failed,
                _ if run.is_some() => Outcome::Unfinished,
                _ => Outcome::Unknown,
            },
            facets: facets([&event["run"]["facets"], &event["job"]["facets"]], &RUN_FACETS, time),
            inputs: datasets(items(&event["inputs"]))?,
            outputs: datasets(outputs)?,
        };
        Ok(events)
    }

    /// An event that names no dataset is kept, as it may say that a run that is wanted has failed.
    pub fn is_kept_by(&self, filter: &crate::batch::Filter) -> bool {
        let record = self.record();
        filter.keeps(&record) || (record.outputs.is_empty() && filter.period.overlaps(self.start, self.end))
    }

    fn merge(&mut self, other: Self) {
        fn merge_facets(own: &mut Facets, other: Facets) {
            for (name, facet) in other {
                let rank = |(time, value): &(Timestamp, Value)| (*time, to_json(value).len(), to_json(value));
                if own.get(&name).is_none_or(|known| rank(known) < rank(&facet)) {
                    own.insert(name, facet);
                }
            }
        }
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        self.job = self.job.take().max(other.job);
        let finality = |outcome: &Outcome| (*outcome == Outcome::Failed, *outcome == Outcome::Succeeded);
        self.outcome = std::cmp::max_by_key(self.outcome, other.outcome, finality);
        merge_facets(&mut self.facets, other.facets);
        for (own, other) in [(&mut self.inputs, other.inputs), (&mut self.outputs, other.outputs)] {
            for (namespace, datasets) in other {
                let own = own.entry(namespace).or_default();
                datasets.into_iter().for_each(|(name, facets)| merge_facets(own.entry(name).or_default(), facets));
            }
        }
    }

    fn engine(&self) -> String {
        let named = [&facet(&self.facets, "processing_engine")["name"], &facet(&self.facets, "jobType")["integration"]];
        named.into_iter().find_map(Value::as_str).unwrap_or_default().to_lowercase()
    }

    fn record(&self) -> Record {
        if let Ok(mut record) = Record::deserialize(&facet(&self.facets, "unplan_lineage")["record"]) {
            let run = record.run.get_or_insert_default();
            run.job = run.job.take().or_else(|| self.job.clone());
            return record;
        }
        let engine = [Engine::Spark, Engine::Hive, Engine::Flink].into_iter().find(|it| it.name() == self.engine());
        // Spark's listener makes each statement a job, under a parent that is the application.
        let parent = Some(facet(&self.facets, "parent")).filter(|_| engine == Some(Engine::Spark));
        let of_parent = |group: &str, member: &str| Some(parent?[group][member].as_str()?.to_owned());
        let rows =
            each(&self.outputs).filter_map(|(.., facets)| facet(facets, "outputStatistics")["rowCount"].as_u64());
        let is_stream = facet(&self.facets, "jobType")["processingType"] == "STREAMING";
        let run = Run {
            application: of_parent("run", "runId").or_else(|| self.run.clone()),
            job: of_parent("job", "name").or_else(|| self.job.clone()),
            start: Some(self.start),
            end: Some(self.end),
            // Nothing tells how much a stream wrote before it failed.
            outcome: if is_stream && self.outcome == Outcome::Failed { Outcome::Unknown } else { self.outcome },
            error: facet(&self.facets, "errorMessage")["message"]
                .as_str()
                .and_then(|it| it.lines().next())
                .map(|it| it.chars().take(300).collect()),
            rows_written: rows.reduce(u64::saturating_add),
            ..Run::default()
        };
        let mut record = Record { engine, form: "openlineage".to_owned(), run: Some(run), ..Record::default() };
        for (namespace, name, facets) in each(&self.inputs) {
            let (table, dataset) = named(namespace, name, Some(facets));
            record.inputs.push(input_of(table, dataset));
        }
        for (namespace, name, facets) in each(&self.outputs) {
            let output = self.output(named(namespace, name, Some(facets)), facets, &mut record);
            // `CREATE TABLE` names an output and fills it with nothing.
            record.outputs.extend((!record.inputs.is_empty()).then_some(output));
        }
        if self.outputs.is_empty() && !record.inputs.is_empty() {
            record.outputs.push(Output {
                kind: OutputKind::Query,
                gaps: vec![gap("the event does not say which columns are read")],
                ..Output::default()
            });
        }
        record
    }

    /// Adds the tables that only the lineage names to the inputs of `record`.
    fn output(&self, (table, dataset): (String, Option<Dataset>), facets: &Facets, record: &mut Record) -> Output {
        let (lineage, member) = match facet(facets, "lineage") {
            lineage if lineage["fields"].is_object() => (lineage, "inputs"),
            _ => (facet(facets, "columnLineage"), "inputFields"),
        };
        let mode = match text(&facet(facets, "lifecycleStateChange")["lifecycleStateChange"]) {
            "CREATE" => WriteMode::Create,
            "OVERWRITE" => WriteMode::Overwrite,
            _ => WriteMode::Insert,
        };
        let mut output = Output { table: Some(table), dataset, mode: Some(mode), ..Output::default() };
        let mut table_of = |input: &Value| {
            let (namespace, name) = (text(&input["namespace"]), text(&input["name"]));
            let known =
                [&self.inputs, &self.outputs].into_iter().find_map(|datasets| datasets.get(namespace)?.get(name));
            let (table, dataset) = named(namespace, name, known);
            if !record.inputs.iter().any(|input| input.table == table) {
                record.inputs.push(input_of(table.clone(), dataset));
            }
            table
        };
        let fields = lineage["fields"].as_object();
        let schema = items(&facet(facets, "schema")["fields"]).iter().map(|field| text(&field["name"]));
        let names: indexmap::IndexSet<&str> =
            schema.chain(fields.into_iter().flatten().map(|(name, _)| name.as_str())).collect();
        let mut indirect = indexmap::IndexMap::new();
        let mut read = |input: &Value, column: Option<&mut Column>| {
            let (table, Some(field)) = (table_of(input), input["field"].as_str()) else { return };
            let steps = items(&input["transformations"]);
            for (step, role) in steps.iter().filter_map(|step| Some((step, indirect_role(step, column.is_none())?))) {
                indirect.insert((table.clone(), field.to_owned(), role), text(&step["description"]).to_owned());
            }
            let direct: Vec<_> = steps.iter().filter(|step| indirect_role(step, false).is_none()).collect();
            match column {
                Some(column) if steps.is_empty() || !direct.is_empty() => add_source(column, &table, field, &direct),
                None if steps.is_empty() => {
                    drop(indirect.insert((table, field.to_owned(), IndirectRole::Filter), String::new()))
                }
                _ => {}
            }
        };
        for name in names {
            let mut column = Column {
                target_table: output.table.clone(),
                target_column: Some(name.to_owned()),
                ..Column::default()
            };
            match fields.and_then(|fields| fields.get(name)) {
                Some(field) => {
                    (column.status, column.transform_type) = (Status::Complete, TransformType::Constant);
                    text(&field["transformationDescription"]).clone_into(&mut column.transform_expr);
                    items(&field[member]).iter().for_each(|input| read(input, Some(&mut column)));
                }
                None => column.gaps.push(gap("the event has no lineage for this column")),
            }
            output.columns.push(column);
        }
        items(&lineage["dataset"]).iter().chain(items(&lineage["inputs"])).for_each(|input| read(input, None));
        let evidence = Evidence::Plan;
        output.indirect.extend(indirect.into_iter().map(|((source_table, source_column, role), condition)| Indirect {
            source_table,
            source_column,
            role,
            evidence,
            condition,
        }));
        if fields.is_none_or(|fields| fields.is_empty()) {
            output.gaps.push(gap("the event has no column lineage"));
        }
        output
    }
}

fn add_source(column: &mut Column, table: &str, field: &str, steps: &[&Value]) {
    let role = |step: &&Value| match text(&step["subtype"]) {
        "IDENTITY" => Role::Identity,
        "AGGREGATION" => Role::Aggregation,
        "WINDOW" => Role::Window,
        "CONDITIONAL" => Role::Conditional,
        _ => Role::Transformation,
    };
    // A column that is also a value keeps the value's role.
    let role = steps
        .iter()
        .map(role)
        .min_by_key(|&role| (role > Role::Aggregation, std::cmp::Reverse(role)))
        .unwrap_or(Role::Transformation);
    let masked = !steps.is_empty() && steps.iter().all(|step| step["masking"] == true);
    column.transform_type = column.transform_type.max(match role {
        Role::Identity => TransformType::Direct,
        Role::Transformation => TransformType::Function,
        Role::Aggregation => TransformType::Aggregate,
        Role::Window => TransformType::Window,
        Role::Conditional => TransformType::Conditional,
    });
    if let Some(description) = steps.iter().map(|step| text(&step["description"])).find(|text| !text.is_empty()) {
        description.clone_into(&mut column.transform_expr);
    }
    column.source_columns.push(crate::lineage::Source { masked, ..source(table, field, role, Evidence::Plan) });
}

fn indirect_role(step: &Value, is_for_dataset: bool) -> Option<IndirectRole> {
    match text(&step["subtype"]) {
        "JOIN" => Some(IndirectRole::Join),
        "GROUP_BY" => Some(IndirectRole::Group),
        "SORT" => Some(IndirectRole::Sort),
        "FILTER" => Some(IndirectRole::Filter),
        _ => is_for_dataset.then_some(IndirectRole::Filter),
    }
}

/// The table's name or else its URI, and the storage behind it. Producers give either as the other's symlink.
fn named(namespace: &str, name: &str, facets: Option<&Facets>) -> (String, Option<Dataset>) {
    let links = facets.map_or(&[][..], |facets| items(&facet(facets, "symlinks")["identifiers"]));
    let links = links.iter().map(|link| {
        (text(&link["namespace"]), text(&link["name"]), link["type"] == "TABLE" || link["type"] == "ALIAS")
    });
    let (mut table, mut dataset) = (None, None);
    for (namespace, name, is_table) in std::iter::once((namespace, name, false)).chain(links) {
        let scheme = namespace.split(':').next().unwrap_or_default();
        if namespace.starts_with("arn:aws:glue") {
            table = table.or(Some(name.trim_start_matches("table/").replace('/', ".")));
        } else if name.contains(":/") {
            dataset = dataset.or(Some(Dataset::at(name)));
        } else if is_table
            || scheme == "hive"
            || !(is_file_system(namespace) || namespace.contains("://") || scheme == "kafka")
        {
            table = table.or(Some(name.to_owned()));
        } else if is_file_system(namespace) {
            let colon = if namespace == scheme { ":" } else { "" };
            dataset = dataset.or(Some(Dataset::at(&format!("{namespace}{colon}/{}", name.trim_start_matches('/')))));
        } else {
            dataset = dataset.or(Some(Dataset { namespace: namespace.to_owned(), name: name.to_owned() }));
        }
    }
    let uri = |Dataset { namespace, name }: &Dataset| match (is_file_system(namespace), namespace.contains(':')) {
        (false, _) => name.clone(),
        (true, has_server) => {
            format!("{namespace}{}/{}", if has_server { "" } else { ":" }, name.trim_start_matches('/'))
        }
    };
    (table.or_else(|| dataset.as_ref().map(uri)).unwrap_or_default(), dataset)
}

fn gap(message: &str) -> Gap {
    let remedy = "Ingest the job's plan or event log, or turn on column lineage in the producer.".to_owned();
    Gap { code: GapCode::HiddenExpression, line: 0, message: message.to_owned(), remedy }
}

fn facets(groups: [&Value; 2], wanted: &[&str], time: Timestamp) -> Facets {
    let all = groups.into_iter().filter_map(Value::as_object).flatten();
    all.filter(|(name, _)| wanted.contains(&name.as_str()))
        .map(|(name, facet)| (name.clone(), (time, cleaned(facet))))
        .collect()
}

/// `value` with its secrets masked, and without what says only who made it.
fn cleaned(value: &Value) -> Value {
    match value {
        Value::String(text) => masked(text).into(),
        Value::Array(items) => items.iter().map(cleaned).collect(),
        Value::Object(members) => {
            let kept =
                members.iter().filter(|(key, _)| !matches!(key.as_str(), "_producer" | "_schemaURL" | "stackTrace"));
            kept.map(|(key, member)| (key.clone(), cleaned(member))).collect()
        }
        other => other.clone(),
    }
}

fn masked(text: &str) -> String {
    secrets::mask(text).into_owned()
}

fn each(datasets: &Datasets) -> impl Iterator<Item = (&str, &str, &Facets)> {
    datasets
        .iter()
        .flat_map(|(namespace, names)| names.iter().map(move |(name, facets)| (&**namespace, &**name, facets)))
}

fn facet<'f>(facets: &'f Facets, name: &str) -> &'f Value {
    facets.get(name).map_or(&Value::Null, |(_, facet)| facet)
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
