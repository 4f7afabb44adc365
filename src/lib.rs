//! Column lineage from the execution plans of Spark, Hive and Flink.
//!
//! [`Analyzer`] takes the text of a plan and gives a [`Record`] for each statement.

pub mod analyzer;
pub mod batch;
mod calcite;
pub mod catalog;
pub mod cli;
mod context;
mod error;
pub mod flink;
pub mod grammar;
pub mod graph;
pub mod history;
pub mod hive;
pub mod input;
pub mod lineage;
pub mod plan;
pub mod render;
pub mod restore;
pub mod secrets;
pub mod spark;
pub mod sql;
pub mod verify;

pub use analyzer::Analyzer;
pub use context::Context;
pub use error::Error;
pub use lineage::Record;
