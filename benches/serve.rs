//! How fast `serve` answers 16 clients over ten million edges, while `ingest` adds more.
//!
//! `cargo bench --bench serve [STATEMENTS]`. Fewer statements give a quick trial.

mod common;
#[path = "graph/warehouse.rs"]
mod warehouse;

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use warehouse::{COLUMNS, STATEMENTS, TABLES_IN_LAYER};

const CLIENTS: u64 = 16;
const ROUND: Duration = Duration::from_secs(10);

fn main() {
    let statements = common::arguments().first().map_or(STATEMENTS, |count| count.parse().expect("a number"));
    let folder = tempfile::tempdir().unwrap();
    let db = folder.path().join("lineage.db");
    let start = |args: &[&str]| {
        let mut command = Command::new(common::binary());
        command.args(args).arg("--db").arg(&db).env_remove("UNPLAN_TOKEN");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    };
    feed(start(&["ingest", "--quiet"]), (0..statements).map(warehouse::statement));

    let mut server = start(&["serve", "--port", "0"]);
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = line.rsplit("//").next().unwrap().trim_end_matches('/');
    let cores = thread::available_parallelism().unwrap();
    println!("{} edges, {CLIENTS} clients, {cores} cores\n", statements * COLUMNS * 2);
    println!("| Ingest | A client's pause | Requests a second | Search p50, p95 | Three-level view p50, p95 |");
    println!("| --- | --- | --- | --- | --- |");
    for (round, (ingests, pause)) in [(false, 0), (true, 0), (true, 100)].into_iter().enumerate() {
        let (is_over, began) = (AtomicBool::new(false), Instant::now());
        let (added, mut times) = thread::scope(|scope| {
            // New jobs and tables, so that the graph that is asked about stays the same.
            let renamed = |at: usize| {
                let prefix = format!("\"new{round}_{}_", at / STATEMENTS);
                let own = |text: String, name: &str| text.replace(&format!("\"{name}"), &format!("{prefix}{name}"));
                ["layer", "load_", "app-"].into_iter().fold(warehouse::statement(at % STATEMENTS), own)
            };
            let more = (0..).take_while(|_| !is_over.load(Ordering::Relaxed)).map(renamed);
            let ingest = ingests.then(|| scope.spawn(|| feed(start(&["ingest", "--quiet"]), more)));
            let ask = |seed| scope.spawn(move || client(address, seed, statements, Duration::from_millis(pause)));
            let clients: Vec<_> = (0..CLIENTS).map(|client| ask(round as u64 * CLIENTS + client)).collect();
            let times: Vec<_> = clients.into_iter().flat_map(|client| client.join().unwrap()).collect();
            is_over.store(true, Ordering::Relaxed);
            (ingest.map_or(0, |ingest| ingest.join().unwrap()), times)
        });
        let edges = (added * COLUMNS * 2) as f64 / began.elapsed().as_secs_f64();
        let rate = (times.len() * 2) as f64 / ROUND.as_secs_f64();
        let [search, view] = [0, 1].map(|kind| {
            times.sort_by_key(|pair| pair[kind]);
            let [median, high] = [50, 95].map(|percent| times[times.len() * percent / 100][kind].as_secs_f64() * 1e3);
            format!("{median:.1}, {high:.1} ms")
        });
        println!("| {edges:.0} edges a second | {pause} ms | {rate:.0} | {search} | {view} |");
    }
    server.kill().unwrap();
    server.wait().unwrap();
}

/// Pipes `records` into an ingest, waits for its end, and gives their number.
fn feed(mut ingest: Child, records: impl Iterator<Item = String>) -> usize {
    let (mut pipe, mut count) = (BufWriter::new(ingest.stdin.take().unwrap()), 0);
    for record in records {
        writeln!(pipe, "{record}").unwrap();
        count += 1;
    }
    drop(pipe);
    assert!(ingest.wait().unwrap().success());
    count
}

/// Searches for a table or a column and then views a table, three levels each way, again and again.
fn client(address: &str, seed: u64, statements: usize, pause: Duration) -> Vec<[Duration; 2]> {
    let mut connection = BufReader::new(TcpStream::connect(address).unwrap());
    let (mut random, began, mut times) = (fastrand::Rng::with_seed(seed), Instant::now(), Vec::new());
    while began.elapsed() < ROUND {
        let number = TABLES_IN_LAYER + random.usize(..statements);
        let (table, column) = (warehouse::table_name(number), warehouse::column_name(number * COLUMNS + 1));
        let name = if random.bool() { table.rsplit('.').next().unwrap() } else { &column };
        let typed = &name[..random.usize(3..=name.len())];
        let paths = [format!("search?q={typed}"), format!("view?table={table}&upstream=3&downstream=3")];
        times.push(paths.map(|path| {
            thread::sleep(pause.mul_f64(random.f64() * 2.0));
            time_of(&mut connection, &path)
        }));
    }
    times
}

/// A bare client, since it shares the cores with the server.
fn time_of(connection: &mut BufReader<TcpStream>, path: &str) -> Duration {
    let began = Instant::now();
    connection
        .get_mut()
        .write_all(format!("GET /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())
        .unwrap();
    let head: Vec<_> = connection.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    connection.read_exact(&mut body).unwrap();
    let time = began.elapsed();
    assert!(head[0].contains("200") && memchr::memmem::find(&body, b"\"table\":").is_some(), "{path}: {head:?}");
    time
}
