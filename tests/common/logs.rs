//! The whole event logs in `samples/eventlogs`, and files made of them.

use std::fs;
use std::path::Path;

use unplan::Record;

use super::{Run, unplan};

/// The path of `samples/eventlogs/<name>`.
pub fn sample(name: &str) -> String {
    format!("samples/eventlogs/{name}")
}

/// The text of a sample that is packed with zstd.
pub fn text(name: &str) -> String {
    String::from_utf8(zstd::decode_all(fs::File::open(sample(name)).unwrap()).unwrap()).unwrap()
}

/// Runs `unplan --format jsonl` with `args`.
pub fn lineage(args: &[&str]) -> Run {
    unplan(&[&["--format", "jsonl"], args].concat(), "")
}

/// The records of a run that succeeded, without where they were found.
#[track_caller]
pub fn found(run: &Run) -> Vec<Record> {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let mut records = run.records();
    for record in &mut records {
        record.origin = Default::default();
        for output in &mut record.outputs {
            output.columns.iter_mut().for_each(|column| column.line = 0);
            let gaps = output.columns.iter_mut().flat_map(|column| &mut column.gaps);
            gaps.chain(&mut output.gaps).for_each(|gap| gap.line = 0);
        }
    }
    records
}

/// A zip archive of `files`, written as a stream, as the History Server does.
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = zip::ZipWriter::new_stream(&mut bytes);
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, content).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("unplan").tempdir().unwrap())
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// Writes a file, and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = format!("{}/{name}", self.path());
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}
