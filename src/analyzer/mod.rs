//! The library's front door: plan text in, lineage records out.

use std::sync::OnceLock;

use bumpalo::Bump;
use serde::de::DeserializeOwned;

use crate::catalog::Catalog;
use crate::grammar::{Engine, Grammar};
use crate::lineage::{self, Record};
use crate::plan::{Evidence, Statement};
use crate::{Context, Error, flink, hive, input, restore, spark, sql};

/// Turns plans into lineage. Set it up once; it can then be shared between threads.
#[derive(Debug, Default)]
pub struct Analyzer {
    /// The tables and views that plans are bound to.
    pub catalog: Catalog,
    /// The current database, for plans that print a table without one.
    pub database: Option<String>,
    /// Report the lineage as the plan has it, without undoing the optimiser.
    pub keep_optimised: bool,
    /// Mask every literal in the records.
    pub redact_literals: bool,
    added_grammars: Vec<(Engine, String)>,
    spark: OnceLock<Result<Grammar<spark::Kind>, Error>>,
    hive: OnceLock<Result<Grammar<hive::Kind>, Error>>,
    flink: OnceLock<Result<Grammar<flink::Kind>, Error>>,
}

impl Analyzer {
    /// An analyzer with no DDL and the embedded grammars.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the tables and views of `ddl`, and returns a warning for each statement that could not be read.
    pub fn add_schema(&mut self, ddl: &str) -> Vec<Error> {
        sql::read_ddl(ddl, &mut self.catalog)
    }

    /// Adds the text of a grammar file to the grammar of the engine that it names.
    pub fn add_grammar(&mut self, text: &str) -> Result<(), Error> {
        let engine = Engine::of_grammar(text)?;
        match engine {
            Engine::Spark => Grammar::<spark::Kind>::load(engine, [text]).map(|_| drop(self.spark.take())),
            Engine::Hive => Grammar::<hive::Kind>::load(engine, [text]).map(|_| drop(self.hive.take())),
            Engine::Flink => Grammar::<flink::Kind>::load(engine, [text]).map(|_| drop(self.flink.take())),
        }?;
        self.added_grammars.push((engine, text.to_owned()));
        Ok(())
    }

    /// The lineage of each plan in `text`.
    pub fn lineage(&self, text: &str) -> Result<Vec<Record>, Error> {
        let arena = Bump::new();
        let context = self.context(&arena);
        Ok(self.statements(text, context)?.into_iter().map(|statement| self.record(statement, context)).collect())
    }

    /// What parsers are given beside the text.
    pub fn context<'a>(&'a self, arena: &'a Bump) -> Context<'a> {
        Context { arena, catalog: &self.catalog, database: self.database.as_deref(), aliases: &[] }
    }

    /// The operator trees of the plans in `text`, as the engine printed them.
    pub fn statements<'a>(&'a self, text: &'a str, context: Context<'a>) -> Result<Vec<Statement<'a>>, Error> {
        let text = match input::console::unwrap(text) {
            std::borrow::Cow::Borrowed(text) => text,
            std::borrow::Cow::Owned(text) => context.arena.alloc_str(&text),
        };
        // Flink's headings resemble Spark's, so the stricter test comes first.
        if flink::detects(text) {
            flink::read(text, self.grammar(Engine::Flink, &self.flink)?, context)
        } else if spark::detects(text) {
            spark::read(text, self.spark_grammar()?, context)
        } else if hive::detects(text) {
            hive::read(text, self.grammar(Engine::Hive, &self.hive)?, context)
        } else {
            Err(Error::new("no plan found"))
        }
    }

    /// Binds the trees of `statement` to the catalog, and undoes the optimiser.
    pub fn restore<'a>(&self, statement: &mut Statement<'a>, context: Context<'a>) {
        if self.keep_optimised {
            statement.earlier = None;
        }
        for plan in std::iter::once(&mut statement.plan).chain(&mut statement.earlier) {
            restore::bind(plan, context.catalog);
            if !self.keep_optimised {
                restore::undo_optimiser(plan, context.catalog);
            }
        }
    }

    /// The lineage of `statement`, which has not been restored yet.
    pub fn record<'a>(&self, mut statement: Statement<'a>, context: Context<'a>) -> Record {
        self.restore(&mut statement, context);
        let mut record = lineage::trace(&statement.plan, self.redact_literals);
        if let Some(earlier) = &statement.earlier {
            lineage::fill(&mut record, lineage::trace(earlier, self.redact_literals), Evidence::Restored);
        }
        record.engine = Some(statement.engine);
        record.form = statement.form.to_owned();
        record.origin.line = statement.line;
        record
    }

    /// Spark's grammar, with the user's additions.
    pub fn spark_grammar(&self) -> Result<&Grammar<spark::Kind>, Error> {
        self.grammar(Engine::Spark, &self.spark)
    }

    fn grammar<'g, Kind: DeserializeOwned + Copy + Eq + std::hash::Hash>(
        &self,
        engine: Engine,
        loaded: &'g OnceLock<Result<Grammar<Kind>, Error>>,
    ) -> Result<&'g Grammar<Kind>, Error> {
        let added = self.added_grammars.iter().filter(|added| added.0 == engine).map(|added| added.1.as_str());
        loaded.get_or_init(|| Grammar::load(engine, added)).as_ref().map_err(Clone::clone)
    }
}
