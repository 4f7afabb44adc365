//! The `unplan` command.

mod analysis;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::Error;

/// Column lineage from the execution plans of Spark, Hive and Flink
#[derive(Debug, Parser)]
#[command(name = "unplan", version)]
enum Command {
    /// Print where each output column comes from
    Lineage {
        inputs: Vec<PathBuf>,
        #[arg(long, value_parser = ["jsonl"], default_value = "jsonl")]
        format: String,
        #[command(flatten)]
        analysis: analysis::AnalysisArgs,
    },
}

/// Runs the command line.
pub fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(Command::Lineage { inputs, analysis, .. }: Command) -> Result<(), Error> {
    let analyzer = analysis.analyzer()?;
    for path in inputs {
        for record in analyzer.lineage(&std::fs::read_to_string(path)?)? {
            println!("{}", serde_json::to_string(&record).map_err(std::io::Error::from)?);
        }
    }
    Ok(())
}
