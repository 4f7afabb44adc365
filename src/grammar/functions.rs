//! The `[functions]` table of a grammar.

use rustc_hash::FxHashMap;
use serde::Deserialize;

/// What a grammar says of one function.
#[derive(Debug, Clone, Default)]
pub struct Function {
    /// The name to print, which is the same on every engine that has the function.
    pub name: String,
    /// How its result comes from its arguments.
    pub class: FunctionClass,
    /// Whether the input cannot be read back from the result.
    pub masks: bool,
    /// The positions, from 0, of arguments that must never be shown.
    pub secret_arguments: Vec<usize>,
}

/// How a function's result comes from its arguments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FunctionClass {
    /// One value from one row.
    #[default]
    Scalar,
    /// One value from many rows.
    Aggregate,
    /// A window function whose printed arguments only repeat the window's order.
    Ranking,
    /// Many rows from one.
    Generator,
    /// `if(condition, then, else)`.
    Conditional,
    /// Added by the engine around its first argument; the author never wrote it.
    Wrapper,
    /// A predicate that the engine adds to skip rows early, such as a bloom filter's probe.
    RuntimeFilter,
    /// A hash that the engine adds to the keys of an aggregate to spread its work.
    Salt,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct FunctionLists {
    scalar: Vec<String>,
    aggregate: Vec<String>,
    ranking: Vec<String>,
    generator: Vec<String>,
    conditional: Vec<String>,
    wrapper: Vec<String>,
    runtime_filter: Vec<String>,
    salt: Vec<String>,
    masking: Vec<String>,
    secret_arguments: FxHashMap<String, Vec<usize>>,
    spellings: FxHashMap<String, String>,
}

#[derive(Debug, Default)]
pub(super) struct Functions {
    by_name: FxHashMap<String, Function>,
    spellings: FxHashMap<String, String>,
}

impl Functions {
    pub(super) fn get(&self, name: &str) -> Option<&Function> {
        self.by_name.get(self.spellings.get(name).map_or(name, String::as_str))
    }

    pub(super) fn add(&mut self, lists: FunctionLists) {
        for (class, names) in [
            (FunctionClass::Scalar, lists.scalar),
            (FunctionClass::Aggregate, lists.aggregate),
            (FunctionClass::Ranking, lists.ranking),
            (FunctionClass::Generator, lists.generator),
            (FunctionClass::Conditional, lists.conditional),
            (FunctionClass::Wrapper, lists.wrapper),
            (FunctionClass::RuntimeFilter, lists.runtime_filter),
            (FunctionClass::Salt, lists.salt),
        ] {
            names.iter().for_each(|name| self.entry(name).class = class);
        }
        lists.masking.iter().for_each(|name| self.entry(name).masks = true);
        for (name, positions) in lists.secret_arguments {
            self.entry(&name).secret_arguments = positions;
        }
        for (spelling, name) in lists.spellings {
            let name = self.entry(&name).name.clone();
            self.spellings.insert(spelling.to_ascii_lowercase(), name);
        }
    }

    fn entry(&mut self, name: &str) -> &mut Function {
        self.by_name
            .entry(name.to_ascii_lowercase())
            .or_insert_with_key(|name| Function { name: name.clone(), ..Function::default() })
    }
}
