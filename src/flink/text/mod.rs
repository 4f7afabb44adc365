//! The text that Flink prints for operators, which all forms but the compiled plan share.

mod parser;
mod scope;
mod tree;

pub(super) use parser::Resolver;
pub(super) use scope::{References, Scope};
pub(super) use tree::{Indent, Tree};
