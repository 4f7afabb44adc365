//! One call over a folder of plans, against a static SQL parser on the same statements.
//!
//! `cargo bench --bench plans [-- SUITE [PEER…]]`. `SUITE` holds `<case>/plan.<form>.*`, and is the Spark 3.5 samples by
//! default. `PEER` is a command that is given `SUITE` and prints `… <seconds> CPU seconds`.

mod common;

use std::collections::BTreeMap;
use std::process::Command;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/spark/3.5");
const ROUNDS: usize = 25;
const PEER_ROUNDS: usize = 5;

fn main() {
    let arguments = common::arguments();
    let (suite, peer) = arguments.split_first().map_or((SAMPLES, &[][..]), |(suite, peer)| (suite.as_str(), peer));
    let mut forms: BTreeMap<String, Vec<(u64, String)>> = BTreeMap::new();
    for plan in glob::glob(&format!("{suite}/*/plan.*")).unwrap().map(Result::unwrap) {
        let form = plan.file_name().unwrap().to_string_lossy().split('.').nth(1).unwrap().to_owned();
        forms.entry(form).or_default().push((plan.metadata().unwrap().len(), plan.display().to_string()));
    }
    let peer_seconds = (0..PEER_ROUNDS).filter_map(|_| peer_seconds(peer, suite)).reduce(f64::min);
    if let Some(seconds) = peer_seconds {
        println!("peer: {:.0} ms of CPU", seconds * 1e3);
    }
    for (form, plans) in &forms {
        let seconds = common::best_of(ROUNDS, &command(plans)).cpu_seconds;
        let megabytes = plans.iter().map(|(bytes, _)| bytes).sum::<u64>() as f64 / 1e6;
        let ratio = peer_seconds.map(|peer| format!(", {:.1} times the peer", peer / seconds)).unwrap_or_default();
        println!(
            "{form}: {} plans, {:.1} ms of CPU, {:.0} MB/s{ratio}",
            plans.len(),
            seconds * 1e3,
            megabytes / seconds
        );
    }
    if let Some(smallest) = forms.values().flatten().min() {
        let cost = common::best_of(ROUNDS, &command(std::slice::from_ref(smallest)));
        println!("the smallest plan alone: {:.1} ms from start to exit", cost.wall_seconds * 1e3);
    }
}

fn command(plans: &[(u64, String)]) -> Vec<String> {
    let flags = ["--jobs=1", "--format=jsonl", "--quiet"].map(str::to_owned);
    [common::binary()].into_iter().chain(flags).chain(plans.iter().map(|(_, path)| path.clone())).collect()
}

fn peer_seconds(peer: &[String], suite: &str) -> Option<f64> {
    let (program, arguments) = peer.split_first()?;
    let output = Command::new(program).args(arguments).arg(suite).output().expect("the peer starts");
    let text = String::from_utf8_lossy(&output.stdout);
    let seconds = text.split_once(" CPU seconds").and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
    Some(seconds.unwrap_or_else(|| panic!("the peer printed no time: {}", String::from_utf8_lossy(&output.stderr))))
}
