//! The operator layouts that the parser knows.

use serde::Deserialize;

use crate::grammar::Grammar;

/// How an operator is laid out: the keys of `[operators]` in `grammars/spark.toml`, which has examples of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the grammar file lists the operators of each kind")]
pub enum Kind {
    Scan,
    Relation,
    Rdd,
    Values,
    Project,
    Filter,
    Aggregate,
    LogicalAggregate,
    PythonAggregate,
    Deduplicate,
    Join,
    LateralJoin,
    LookupJoin,
    Intersect,
    Except,
    Union,
    Window,
    Generate,
    Expand,
    Python,
    Script,
    Sort,
    TopN,
    Limit,
    Exchange,
    Pass,
    Adaptive,
    Alias,
    View,
    Subquery,
    RuntimeSubquery,
    ReusedExchange,
    CacheScan,
    Cache,
    WithCte,
    Cte,
    CteReference,
    Code,
    CodeFilter,
    WriteFiles,
    WriteHive,
    WriteDirectory,
    WriteSource,
    CreateTable,
    CreateView,
    AppendV2,
    OverwriteV2,
    CreateV2,
    Identifier,
    WriteRelation,
    RewriteRows,
    MergeRows,
    DeleteByFilter,
    MergeCommand,
    UpdateCommand,
    DeleteCommand,
    HiddenChange,
    Housekeeping,
}

impl Kind {
    /// The kind of the operator called `name`, whose text goes on with `rest`.
    pub(super) fn of(grammar: &Grammar<Self>, name: &str, rest: &str) -> Option<Self> {
        let kind = grammar.operator(name);
        let second_word = rest.strip_prefix(' ').filter(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
        if let (None | Some(Self::Scan), Some(rest)) = (kind, second_word) {
            let word = rest.split([' ', '[', '(']).next().unwrap_or_default();
            return grammar.operator(&format!("{name} {word}")).or(kind);
        }
        let mut prefixes = grammar.vocabulary.words("housekeeping-prefixes");
        kind.or_else(|| prefixes.any(|prefix| name.starts_with(prefix)).then_some(Self::Housekeeping))
    }

    pub(super) fn is_write(self) -> bool {
        matches!(
            self,
            Self::WriteFiles
                | Self::WriteHive
                | Self::WriteDirectory
                | Self::WriteSource
                | Self::CreateTable
                | Self::CreateView
                | Self::AppendV2
                | Self::OverwriteV2
                | Self::CreateV2
                | Self::WriteRelation
                | Self::RewriteRows
                | Self::DeleteByFilter
                | Self::MergeCommand
                | Self::UpdateCommand
                | Self::DeleteCommand
                | Self::HiddenChange
        )
    }
}
