//! Commands that store rows.

use super::Kind;
use super::lowering::Lowering;
use super::row::Row;
use super::syntax::{after, arguments, bracketed, find_attributes, from, more_fields};
use crate::plan::{Dataset, Gap, GapCode, Operator, Partition, Relation, Write, WriteMode, dataset_path};

/// What a command's arguments say.
struct Command<'a> {
    write: Write<'a>,
    /// The list of the target's column names, without its brackets.
    names: Option<&'a str>,
    /// Whether the target's columns take the query's names, as those of a new table do.
    names_follow_query: bool,
}

impl<'a> Command<'a> {
    fn new(target: Relation<'a>, mode: WriteMode, names: Option<&'a str>) -> Self {
        Self { write: Write::to(target, mode), names, names_follow_query: true }
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Any write command. Its columns pair with its query's by position.
    pub fn write(&mut self, kind: Kind) -> Row<'a> {
        let input = self.input();
        // `Execute X` may only wrap the logical command `X`, which has the arguments.
        if self.plan.roots.contains(&input.node) {
            return input;
        }
        let text = self.tree.arguments(self.index);
        let command = match kind {
            Kind::WriteFiles => self.write_files(text),
            Kind::WriteHive => self.write_hive(text),
            Kind::WriteDirectory => self.write_directory(text),
            Kind::WriteSource => self.write_source(text),
            Kind::CreateTable => self.create_table(text),
            Kind::CreateView => self.create_view(text),
            Kind::CreateV2 => self.write_v2(text, WriteMode::Create),
            Kind::OverwriteV2 => self.write_v2(text, WriteMode::Overwrite),
            _ => self.write_v2(text, WriteMode::Insert),
        };
        let Command { mut write, names, names_follow_query } = command;
        write.names = target_names(names, input, names_follow_query);
        let known: Vec<&str> = write.names.iter().map_while(|name| *name).collect();
        let values =
            if known.len() == write.names.len() { self.values_named(input, &known) } else { self.by_position(input) };
        let node = self.plan.add(Operator::Write(Box::new(write)), self.label, &[input.node], &values);
        self.plan.roots.push(node);
        Row { node, ..input }
    }

    /// A command that may write `row` somewhere.
    pub fn unknown_write(&mut self, row: Row<'a>, gap: &'a Gap<'a>) -> Row<'a> {
        let written =
            self.emit_over(Operator::Write(Box::new(Write::to(Relation::Unknown(gap), WriteMode::Insert))), row);
        self.plan.roots.push(written.node);
        written
    }

    fn target(&self, table: Option<&'a str>) -> Relation<'a> {
        let unknown = || self.plan.gap(GapCode::UnknownTarget, &format!("{} names no target", self.label));
        table.map_or_else(|| Relation::Unknown(unknown()), Relation::Table)
    }

    fn write_to_path(&self, path: &'a str, mode: WriteMode, names: Option<&'a str>) -> Command<'a> {
        let mut command = Command::new(Relation::Path(self.plan.masked(dataset_path(path))), mode, names);
        command.write.dataset = Some(Dataset::at(path));
        command
    }

    /// ``file:/w/t, [dt=1], false, [dt#3], Parquet, [options], Overwrite, `db`.`t`, …, [a, b, dt]``.
    fn write_files(&self, text: &'a str) -> Command<'a> {
        let mut parts = arguments(text);
        let path = parts.next().unwrap_or_default();
        let partitions = parts.next().map(static_partitions).unwrap_or_default();
        let mode = parts.find_map(save_mode);
        let table = parts.next().filter(|part| part.starts_with('`') || part.starts_with("CatalogTable("));
        let mut command = self.write_to_path(path, mode.unwrap_or(WriteMode::Insert), last_list(text));
        if table.is_some() || mode.is_none() || command.names.is_none() {
            command.write.target = self.target(table.and_then(|table| self.sources.catalog_table(from(text, table))));
        }
        command.write.partitions = partitions;
        command
    }

    /// `` `db`.`t`, serde, [dt=Some(1), hr=None], true, false, [a, b, hr], … ``.
    fn write_hive(&self, text: &'a str) -> Command<'a> {
        let parts: Vec<&str> = arguments(text).collect();
        let overwrite = parts.iter().position(|&part| part == "true" || part == "false").unwrap_or(parts.len());
        let mode = if parts.get(overwrite) == Some(&"true") { WriteMode::Overwrite } else { WriteMode::Insert };
        let names = parts.get(overwrite + 2).and_then(|list| list_inside(list));
        let mut command = Command::new(self.target(self.sources.catalog_table(text)), mode, names);
        command.write.partitions = parts[..overwrite].last().map(|list| static_partitions(list)).unwrap_or_default();
        command.names_follow_query = names.is_some();
        command
    }

    /// `false, Storage(Location: /data/out, …), true, [a, b]`.
    fn write_directory(&self, text: &'a str) -> Command<'a> {
        match after(text, "Location: ").and_then(|rest| rest.split([',', ')']).next()) {
            Some(path) => self.write_to_path(path, WriteMode::Overwrite, last_list(text)),
            None => Command::new(self.target(None), WriteMode::Overwrite, None),
        }
    }

    /// `JdbcRelationProvider@1, [url=…, dbtable=db.t], Append`, with `Map(dbtable -> db.t)` in Spark 2.
    fn write_source(&self, text: &'a str) -> Command<'a> {
        let options = arguments(text).nth(1).map(entries).unwrap_or_default();
        let option = |key: &str| options.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| *value);
        let mode = arguments(text).find_map(save_mode).unwrap_or(WriteMode::Insert);
        let table = option("dbtable").or_else(|| option("table")).or_else(|| option("topic"));
        match (table, option("path")) {
            (None, Some(path)) => self.write_to_path(path, mode, None),
            (Some(table), _) => Command::new(Relation::Table(self.sources.dotted_name(table)), mode, None),
            // `InsertIntoDataSourceCommand` holds the relation that it writes.
            (None, None) => self.write_v2(text, mode),
        }
    }

    /// `` `db`.`t`, ErrorIfExists, [a, b] ``, or `[Database: db, TableName: t]` for Hive's.
    fn create_table(&self, text: &'a str) -> Command<'a> {
        let entry = |key| after(text, key).and_then(|rest| rest.split([',', ']', '}']).next()).map(str::trim);
        if let (Some(database), Some(table)) = (entry("[Database:"), entry("TableName:")) {
            return Command::new(Relation::Table(self.sources.table_name(&[database, table])), WriteMode::Create, None);
        }
        let mode = if arguments(text).any(|part| part == "Append") { WriteMode::Insert } else { WriteMode::Create };
        let names = arguments(text).last().and_then(list_inside);
        Command::new(self.target(self.sources.catalog_table(text)), mode, names)
    }

    /// `` `db`.`v`, [(a,None), (b,Some(comment))], SELECT … ``.
    fn create_view(&self, text: &'a str) -> Command<'a> {
        let columns = arguments(text).nth(1).filter(|list| list.starts_with("[(")).and_then(list_inside);
        let names = columns.map(|list| {
            let names: Vec<&str> = arguments(list)
                .map(|column| column.trim_start_matches('(').split(',').next().unwrap_or(column))
                .collect();
            self.plan.text(&names.join(", "))
        });
        let command = Command::new(self.target(self.sources.catalog_table(text)), WriteMode::View, names);
        Command { names_follow_query: names.is_none(), ..command }
    }

    /// The writes of DataSource V2, which name their target in a way of each connector's own, or not at all.
    fn write_v2(&self, text: &'a str, mode: WriteMode) -> Command<'a> {
        let vocabulary = self.plan.vocabulary();
        if let Some(sink) = vocabulary.words("endpoint-sinks").find(|sink| text.contains(sink)) {
            return Command::new(Relation::Endpoint(sink), mode, None);
        }
        let is_name = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "._`-".contains(c));
        // `IcebergWrite(table=db.t, …)`, `RelationV2[a#1] db.t`, and `SomeCatalog@1a2b, db.t`.
        let labelled = after(text, "(table=").and_then(|rest| rest.split([',', ')']).next());
        let relation = find_attributes(text).filter(|_| text.starts_with("Relation")).and_then(|(head, _, tail)| {
            let jdbc = after(tail, "JDBCRelation").and_then(|relation| Some(bracketed(relation).ok()?.1));
            jdbc.or(head.split(' ').nth(1).filter(is_name)).or(tail.split([' ', ',']).nth(1))
        });
        let mut parts = arguments(text).skip_while(|part| !part.contains('@'));
        let created = parts.nth(1).filter(|_| mode == WriteMode::Create);
        let table = labelled.or(relation).or(created).filter(is_name).map(|name| self.sources.dotted_name(name));
        Command::new(self.target(table), mode, None)
    }
}

/// The target's name for each column of `row`, from the printed list `names` and the query's own.
fn target_names<'a>(names: Option<&'a str>, row: Row<'a>, follow_query: bool) -> Vec<Option<&'a str>> {
    let own = row.attributes.iter().map(|column| column.id.map(|_| column.name));
    let Some(list) = names else { return if follow_query && row.doubt.is_none() { own.collect() } else { Vec::new() } };
    // Names may hold commas, so the query's own are tried first.
    if own.clone().collect::<Option<Vec<_>>>().is_some_and(|own| own.join(", ") == list) {
        return own.collect();
    }
    let mut names: Vec<Option<&str>> = arguments(list).map(Some).collect();
    let omitted = names.pop_if(|last| last.is_some_and(|last| more_fields(last).is_ok())).flatten();
    let Some((_, count)) = omitted.and_then(|last| more_fields(last).ok()) else {
        let fits = names.len() == row.attributes.len() || row.doubt.is_some() || !row.openings.is_empty();
        return if fits { names } else { Vec::new() };
    };
    // The analyser gives the query the target's names, so they go on as they began.
    let agree = names
        .iter()
        .zip(own.clone())
        .all(|(name, own)| name.zip(own).is_some_and(|(name, own)| name.eq_ignore_ascii_case(own)));
    let width = names.len() + count;
    if agree && follow_query && row.doubt.is_none() && width == row.attributes.len() {
        return own.collect();
    }
    names.resize(width, None);
    names
}

fn list_inside(list: &str) -> Option<&str> {
    list.strip_prefix('[')?.strip_suffix(']')
}

fn last_list(text: &str) -> Option<&str> {
    arguments(text).last().and_then(|last| list_inside(last.trim_end()))
}

/// The entries of `[a=1, b=2]`, or of `Map(a -> 1, b -> 2)` in Spark 2.
fn entries(map: &str) -> Vec<(&str, &str)> {
    let (inside, arrow) = match map.strip_prefix("Map(").and_then(|map| map.strip_suffix(')')) {
        Some(inside) => (inside, " -> "),
        None => (list_inside(map).unwrap_or_default(), "="),
    };
    arguments(inside).filter_map(|entry| entry.split_once(arrow)).collect()
}

/// `[dt=1]`, or `[dt=Some(1), hr=None]` for a Hive table.
fn static_partitions(map: &str) -> Vec<Partition<'_>> {
    let is_static = |(_, value): &(&str, &str)| *value != "None";
    let partition = |(name, value)| Partition { name, value: unwrap_some(value) };
    entries(map).into_iter().filter(is_static).map(partition).collect()
}

fn unwrap_some(value: &str) -> &str {
    value.strip_prefix("Some(").and_then(|value| value.strip_suffix(')')).unwrap_or(value)
}

fn save_mode(word: &str) -> Option<WriteMode> {
    match word {
        "Append" => Some(WriteMode::Insert),
        "Overwrite" => Some(WriteMode::Overwrite),
        "ErrorIfExists" | "Ignore" => Some(WriteMode::Create),
        _ => None,
    }
}
