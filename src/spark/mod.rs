//! Reads Spark's plans, from 2.4 to 4.x: simple, formatted, extended, cost and codegen text.
//!
//! `sections` finds each plan, `tree` and `details` its operators, and `lowering` turns those into a [`Plan`].

mod aggregates;
mod calls;
mod changes;
mod connectors;
mod delta_merge;
mod details;
mod expression;
mod generators;
mod hidden;
mod joins;
mod kind;
mod lists;
mod lowering;
mod matching;
mod merge_rows;
mod metadata;
mod nested;
mod predicates;
mod projections;
mod pushdown;
mod pushed;
mod references;
mod reuse;
mod row;
mod scans;
mod sections;
mod sources;
mod syntax;
mod tree;
mod writes;

pub use kind::Kind;
pub use nested::{Surroundings, read_among};

use lowering::Lowering;
use sections::{Explain, Section};
use sources::Sources;
use tree::Tree;

use crate::grammar::{Engine, Grammar};
use crate::plan::{GapCode, Plan, Statement};
use crate::{Context, Error};

/// Whether `text` starts with a heading that only Spark prints.
pub fn starts(text: &str) -> bool {
    ["== Physical Plan ==", "== Parsed Logical Plan =="].iter().any(|heading| text.trim_start().starts_with(heading))
}

/// Whether `text` holds a plan of Spark's. Quick, and needs no grammar.
pub fn detects(text: &str) -> bool {
    let has_attribute = |line: &str| line.match_indices('#').any(|(at, _)| syntax::id(&line[at..]).is_ok());
    let is_operator =
        |line: &str| tree::is_branch(line) && (has_attribute(line) || line.contains("Scan ") && line.ends_with(')'));
    sections::has_heading(text) || (text.contains("+- ") && text.lines().any(is_operator))
}

/// The statements in `text`, in order.
pub fn read<'a>(text: &'a str, grammar: &'a Grammar<Kind>, context: Context<'a>) -> Result<Vec<Statement<'a>>, Error> {
    let text = connectors::with_queries_on_one_line(text, context.arena);
    let mut statements = Vec::new();
    let mut unread = None;
    for explain in sections::split(text) {
        let trees = Trees::read(&explain, grammar, None);
        match trees.lower(explain.line, grammar, context, Sources::new(context.arena, &grammar.vocabulary, &[])) {
            Some(statement) => statements.push(statement),
            None => unread = unread.or(Some(no_operator(&explain, text))),
        }
    }
    match (unread, statements.first_mut()) {
        (Some(error), None) => return Err(error),
        (Some(error), Some(first)) => first.plan.warn(&format!("line {}: {error}", error.line.unwrap_or(1))),
        (None, _) => {}
    }
    Ok(statements)
}

/// The statement that `execution` runs, or `None` for housekeeping that has no lineage.
pub fn read_execution<'a>(
    execution: Execution<'a>,
    grammar: &'a Grammar<Kind>,
    context: Context<'a>,
) -> Result<Option<Statement<'a>>, Error> {
    Ok(read_among(execution, &Surroundings::default(), grammar, context))
}

fn no_operator(explain: &Explain, text: &str) -> Error {
    let section = explain.analyzed.or(explain.physical).or(explain.optimized);
    let first_line = section.and_then(|section| section.lines().find(|(line, _)| !line.trim().is_empty()));
    let (line, number) =
        first_line.unwrap_or((text.lines().nth(explain.line as usize - 1).unwrap_or_default(), explain.line));
    Error::new("expected an operator of a Spark plan, such as `Project [a#1]`")
        .at(number, line)
        .with_help("Copy the whole plan. If Spark reports an error in its place, fix the statement first.")
}

/// The trees that one `EXPLAIN` printed.
struct Trees<'a> {
    analyzed: Option<Tree<'a>>,
    optimized: Option<Tree<'a>>,
    physical: Option<Tree<'a>>,
    is_codegen: bool,
}

impl<'a> Trees<'a> {
    /// With `event_line`, the whole text is on that line of a log.
    fn read(explain: &Explain<'a>, grammar: &Grammar<Kind>, event_line: Option<u32>) -> Self {
        let read = |section: Option<Section<'a>>| {
            let mut tree = Tree::read(section?, grammar);
            if let Some(line) = event_line {
                tree.nodes.iter_mut().for_each(|node| node.line = line);
                tree.fields.iter_mut().for_each(|field| field.line = line);
            }
            Some(tree).filter(|tree| !tree.nodes.is_empty())
        };
        // Each subtree of generated code is printed with everything beneath it.
        let last_stage = explain.subtrees.iter().copied().max_by_key(|subtree| subtree.text.len());
        Self {
            analyzed: read(explain.analyzed),
            optimized: read(explain.optimized),
            physical: read(explain.physical.or(last_stage)),
            is_codegen: last_stage.is_some(),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Tree<'a>> {
        [&self.analyzed, &self.optimized, &self.physical].into_iter().flatten()
    }

    fn defines_temporary_view(&self) -> bool {
        self.all().any(|tree| {
            let is_view = |&index: &usize| tree.nodes[index].kind == Some(Kind::CreateView);
            (0..tree.nodes.len().min(2)).filter(is_view).any(|index| tree.arguments(index).contains("TempView"))
        })
    }

    fn lower(
        &self,
        line: u32,
        grammar: &'a Grammar<Kind>,
        context: Context<'a>,
        mut sources: Sources<'a>,
    ) -> Option<Statement<'a>> {
        // The optimised plan prints what aggregates compute, which a one-line physical plan does not.
        // Without the last section the text is cut, and so may the one before it be.
        let running = match &self.physical {
            Some(physical) => self.optimized.as_ref().unwrap_or(physical),
            None => self.analyzed.as_ref().or(self.optimized.as_ref())?,
        };
        let form = match self {
            Self { is_codegen: true, .. } => "codegen",
            Self { analyzed: Some(_), .. } => "extended",
            Self { optimized: Some(_), .. } => "cost",
            _ if running.formatted => "formatted",
            _ => "simple",
        };
        let mut plan = Plan::new(context.arena, &grammar.vocabulary);
        let mut earlier = None;
        if let Some(command) = running.housekeeping() {
            plan.warn(&format!("{command} moves no rows"));
        } else {
            if self.all().nth(1).is_some() {
                self.all().for_each(|tree| sources.learn(tree));
            }
            plan.line = line;
            let message = "EXPLAIN CODEGEN leaves out what is above its last stage, such as a write";
            let doubt = self.is_codegen.then(|| plan.gap(GapCode::HiddenExpression, message));
            plan = Lowering::run(plan, running, &sources, context.catalog, doubt);
            earlier = self.analyzed.as_ref().filter(|tree| !std::ptr::eq(*tree, running)).map(|tree| {
                Lowering::run(Plan::new(context.arena, &grammar.vocabulary), tree, &sources, context.catalog, None)
            });
        }
        Some(Statement { engine: Engine::Spark, form, line, plan, earlier, sql: None })
    }
}

/// One SQL execution of an event log, as its start event or one adaptive update has it.
#[derive(Debug, Clone, Copy)]
pub struct Execution<'a> {
    /// `physicalPlanDescription`.
    pub description: &'a str,
    /// `sparkPlanInfo`, each node before its children.
    pub plan_info: &'a [InfoNode],
    /// The event's line in the log, which every node and gap takes.
    pub line: u32,
}

/// One node of `sparkPlanInfo`.
#[derive(Debug, Clone, Default)]
pub struct InfoNode {
    /// 0 for the root.
    pub depth: usize,
    /// `nodeName`.
    pub name: String,
    /// `simpleString`.
    pub text: String,
    /// `metadata.Location`.
    pub location: Option<String>,
    /// `metadata.ReadSchema`.
    pub read_schema: Option<String>,
    /// Databricks' `explainId`: the node's number in the description.
    pub explain_id: Option<u32>,
}
