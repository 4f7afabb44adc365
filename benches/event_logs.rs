//! Event logs against `zstd -t` on the same files, and peak memory on a huge log and on very many small ones.
//!
//! `cargo bench --bench event_logs [-- speed|memory] [LOG.zstd…]`. Needs `zstd` on the path, and 1 GB of disk.

mod common;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use common::{Cost, measure};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/eventlogs/3.5");
const COPIES: usize = 48;
const ROUNDS: usize = 9;
const HUGE_LOG_BYTES: usize = 10 << 30;
const SMALL_LOGS: usize = 100_000;

fn main() {
    let arguments = common::arguments();
    let names = |part: &str| arguments.iter().any(|argument| argument == part);
    let mut logs: Vec<PathBuf> = arguments.iter().map(PathBuf::from).filter(|path| path.is_file()).collect();
    if logs.is_empty() {
        logs.push(Path::new(SAMPLES).join("busy.zstd"));
    }
    if !names("memory") {
        speed(&logs);
    }
    if !names("speed") {
        huge_log(&logs[0]);
        small_logs();
    }
}

fn speed(logs: &[PathBuf]) {
    let folder = tempfile::tempdir().unwrap();
    let mut zstd = vec!["zstd".to_owned(), "-tq".to_owned()];
    for (number, log) in logs.iter().cycle().take(COPIES).enumerate() {
        let copy = folder.path().join(format!("app-{number}.zstd"));
        fs::copy(log, &copy).unwrap();
        zstd.push(copy.display().to_string());
    }
    // The commands take turns, and each counts with its best round, so that other work on the machine cancels out.
    let commands = [zstd, unplan(folder.path(), 1), unplan(folder.path(), 2)];
    let rounds: Vec<[Cost; 3]> = (0..ROUNDS).map(|_| commands.each_ref().map(|command| measure(command))).collect();
    let best =
        |command: usize, of: fn(Cost) -> f64| rounds.iter().map(|round| of(round[command])).fold(f64::MAX, f64::min);
    let (peer, own) = (best(0, |cost| cost.cpu_seconds), best(1, |cost| cost.cpu_seconds));
    let (one, two) = (best(1, |cost| cost.wall_seconds), best(2, |cost| cost.wall_seconds));
    println!("{COPIES} logs, CPU: unplan {own:.3} s, zstd -t {peer:.3} s, ratio {:.2}", own / peer);
    println!("{COPIES} logs, elapsed: one thread {one:.3} s, two {two:.3} s, speed-up {:.2}", one / two);
}

/// One application that runs the jobs of `log` and the statements of the nightly sample over and over.
fn huge_log(log: &Path) {
    let lines = |path: &Path| String::from_utf8(zstd::decode_all(File::open(path).unwrap()).unwrap()).unwrap();
    let text = lines(log) + &lines(&Path::new(SAMPLES).join("nightly.zstd")).repeat(10);
    let is_frame =
        |line: &&str| ["SparkListenerLogStart", "SparkListenerApplication"].iter().any(|it| line.contains(it));
    let (frame, body): (Vec<&str>, Vec<&str>) = text.split_inclusive('\n').partition(is_frame);
    let body = body.concat();
    let packed = zstd::encode_all(body.as_bytes(), 1).unwrap();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    zstd::stream::copy_encode(frame[..2].concat().as_bytes(), &mut file, 1).unwrap();
    (0..HUGE_LOG_BYTES.div_ceil(body.len())).for_each(|_| file.write_all(&packed).unwrap());
    let cost = measure(&unplan(file.path(), 2));
    println!(
        "one log of {} GB: {:.0} MB at the peak, {:.1} s",
        HUGE_LOG_BYTES >> 30,
        cost.peak_megabytes,
        cost.wall_seconds
    );
}

fn small_logs() {
    let folder = tempfile::tempdir().unwrap();
    let log = fs::read(Path::new(SAMPLES).join("tiny.zstd")).unwrap();
    for number in 0..SMALL_LOGS {
        fs::write(folder.path().join(format!("application_1767225600000_{number:06}.zstd")), &log).unwrap();
    }
    let cost = measure(&unplan(folder.path(), 2));
    println!("{SMALL_LOGS} small logs: {:.0} MB at the peak, {:.1} s", cost.peak_megabytes, cost.wall_seconds);
}

fn unplan(input: &Path, threads: usize) -> Vec<String> {
    vec![
        common::binary(),
        input.display().to_string(),
        "--format=jsonl".to_owned(),
        "--quiet".to_owned(),
        format!("--jobs={threads}"),
    ]
}
