//! The text that Apache Calcite prints for operators and expressions, on which Flink's and Hive's optimisers build.

mod brackets;
pub mod calls;
mod expression;
mod literal;
mod operator;

pub use brackets::{first_word, split, strip_names};
pub use expression::{Columns, Parser};
pub use operator::Printed;
