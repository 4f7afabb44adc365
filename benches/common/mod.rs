//! What a command costs.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// The benchmark's own arguments. In the copy that [`measure`] starts, it measures and exits instead.
pub fn arguments() -> Vec<String> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [flag, program, rest @ ..] = &arguments[..]
        && flag == "--measure"
    {
        print_cost(program, rest);
        std::process::exit(0);
    }
    arguments
}

/// The binary to measure: `$UNPLAN`, or the one just built.
pub fn binary() -> String {
    std::env::var("UNPLAN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_unplan").to_owned())
}

/// Runs `command` from a fresh copy of this program, since the system keeps only one peak for all children.
pub fn measure(command: &[String]) -> Cost {
    let mut copy = Command::new(std::env::current_exe().unwrap());
    let output = copy.arg("--measure").args(command).stderr(Stdio::inherit()).output().unwrap();
    let [wall_seconds, cpu_seconds, peak_megabytes] = serde_json::from_slice(&output.stdout).expect("the command ran");
    Cost { wall_seconds, cpu_seconds, peak_megabytes }
}

/// The least of each cost over `rounds` runs, so that other work on the machine counts as little as it can.
pub fn best_of(rounds: usize, command: &[String]) -> Cost {
    let least = |one: Cost, other: Cost| Cost {
        wall_seconds: one.wall_seconds.min(other.wall_seconds),
        cpu_seconds: one.cpu_seconds.min(other.cpu_seconds),
        peak_megabytes: one.peak_megabytes.min(other.peak_megabytes),
    };
    (0..rounds).map(|_| measure(command)).reduce(least).expect("there is a round")
}

fn print_cost(program: &str, arguments: &[String]) {
    let start = Instant::now();
    assert!(Command::new(program).args(arguments).stdout(Stdio::null()).status().unwrap().success());
    let wall_seconds = start.elapsed().as_secs_f64();
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cpu_seconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    let peak_bytes = usage.max_rss() as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    println!("[{wall_seconds}, {cpu_seconds}, {}]", peak_bytes / 1e6);
}
