//! The two settings of an application that complete the names in its plans. No other is read, since many are secret.

use std::collections::BTreeMap;

use memchr::memmem;

use super::events::{member, value};
use super::execution::Execution;
use crate::plan::{GapCode, Operator, Plan, Relation};
use crate::secrets;

const CATALOG_KEY: &str = "\"spark.sql.catalog.";

#[derive(Default)]
pub(super) struct Settings {
    /// `fs.defaultFS`, as it stands before a path.
    file_system: Option<String>,
    /// The class of each catalog but the session's own.
    catalogs: BTreeMap<String, String>,
}

impl Settings {
    /// The settings among the members of an event.
    pub fn of(json: &[u8]) -> Self {
        let catalog = |at| {
            let (key, rest) = value::<&str>(&json[at..])?;
            let name =
                key.get(CATALOG_KEY.len() - 1..).filter(|&name| !name.contains('.') && name != "spark_catalog")?;
            Some((name.to_owned(), value(rest.trim_ascii_start().strip_prefix(b":")?)?.0))
        };
        let file_system = member::<String>(json, "fs.defaultFS");
        Self {
            file_system: file_system.map(|uri| secrets::mask(uri.trim_end_matches('/')).into_owned()),
            catalogs: memmem::find_iter(json, CATALOG_KEY).filter_map(catalog).collect(),
        }
    }

    pub fn update(&mut self, newer: Self) {
        self.file_system = newer.file_system.or(self.file_system.take());
        self.catalogs.extend(newer.catalogs);
    }

    /// Spells the targets of `plan` as a scan of them would, so that a write and a later read link up.
    pub fn qualify_targets(&self, plan: &mut Plan, members: &[&Execution]) {
        let arena = plan.arena();
        let is_named =
            plan.vocabulary().words("named-catalogs").any(|class| creates_in(members, &format!(".{class}@")));
        for root in plan.roots.clone() {
            let Operator::Write(write) = &mut plan[root].operator else { continue };
            match (write.target, &self.file_system, &self.catalogs_of(members)[..]) {
                (Relation::Path(path), Some(file_system), _) if path.starts_with('/') => {
                    write.target = Relation::Path(arena.alloc_str(&format!("{file_system}{path}")));
                    write.dataset = None;
                }
                (Relation::Table(table), _, [catalog]) if table.matches('.').count() < 2 => {
                    write.target = Relation::Table(arena.alloc_str(&format!("{catalog}.{table}")));
                }
                // Without its settings, a log cannot show that the catalog is the session's own.
                (Relation::Table(table), file_system, catalogs)
                    if table.matches('.').count() < 2
                        && (catalogs.len() > 1 || (file_system.is_none() && is_named)) =>
                {
                    let message = format!("the log does not say which catalog {table} is in");
                    plan.line = plan[root].line;
                    let remedy =
                        "Use the whole log, whose settings name the catalogs, or pass the statement with --sql.";
                    let gap = plan.gap_with_remedy(GapCode::UnknownTarget, &message, remedy);
                    if let Operator::Write(write) = &mut plan[root].operator {
                        write.target = Relation::Unknown(gap);
                    }
                }
                _ => {}
            }
        }
    }

    /// `AtomicCreateTableAsSelect org.apache.iceberg.spark.SparkCatalog@51b0ce8, db.t` names only its catalog's class.
    fn catalogs_of(&self, members: &[&Execution]) -> Vec<&str> {
        let used = self.catalogs.iter().filter(|(_, class)| creates_in(members, &format!(" {class}@")));
        used.map(|(name, _)| name.as_str()).collect()
    }
}

/// Whether one of `members` creates a table, in a catalog whose description holds `class`.
fn creates_in(members: &[&Execution], class: &str) -> bool {
    let mut commands = members.iter().flat_map(|member| member.nodes.iter().take(2));
    commands.any(|command| command.name.ends_with("AsSelect") && command.text.contains(class))
}
