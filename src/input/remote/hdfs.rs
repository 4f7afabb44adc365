//! HDFS over its own protocol, with the cluster's settings from `HADOOP_CONF_DIR` and the user's Kerberos ticket.

use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use hdfs_native::HdfsError;
use hdfs_native::client::FileStatus;
use hdfs_native::sync::{Client, ClientBuilder, FileReader};
use jiff::Timestamp;

use super::{key, with_causes};
use crate::input::store::{Entry, Opened, Store};

pub(super) struct Hdfs {
    /// `scheme://authority`. Without an authority, `fs.defaultFS` applies.
    root: String,
    client: Client,
}

impl Hdfs {
    pub fn connect(root: &str) -> io::Result<Self> {
        let builder = if root.ends_with("://") { ClientBuilder::new() } else { ClientBuilder::new().with_url(root) };
        Ok(Hdfs { root: root.to_owned(), client: builder.build().map_err(io_error)? })
    }
}

impl Store for Hdfs {
    fn display(&self, path: &Path) -> String {
        format!("{}{}", self.root, absolute(path))
    }

    fn stat(&self, path: &Path) -> io::Result<Entry> {
        self.client.get_file_info(&absolute(path)).map(entry).map_err(io_error)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.client.list_status_iter(&absolute(folder), false).map(|file| file.map(entry).map_err(io_error)).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Opened> {
        let file = self.client.read(&absolute(path)).map_err(io_error)?;
        Ok(Opened::Stream(Box::new(BufReader::with_capacity(1 << 20, Download(file)))))
    }
}

/// Keeps a lost connection from passing for a file that ends early.
struct Download(FileReader);

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_into(buffer).map_err(io_error)
    }
}

fn absolute(path: &Path) -> String {
    format!("/{}", key(path))
}

fn entry(file: FileStatus) -> Entry {
    Entry {
        path: file.path.trim_start_matches('/').into(),
        is_folder: file.isdir,
        size: file.length as u64,
        modified: i64::try_from(file.modification_time).ok().and_then(|time| Timestamp::from_millisecond(time).ok()),
    }
}

fn io_error(error: HdfsError) -> io::Error {
    let first_line = |message: &str| message.lines().next().unwrap_or_default().to_owned();
    match error {
        HdfsError::FileNotFound(_) => io::Error::new(ErrorKind::NotFound, "no such file or folder"),
        HdfsError::GSSAPIError(_, _, message) => io::Error::other(format!("Kerberos failed; run kinit ({message})")),
        // The rest is the NameNode's stack trace.
        HdfsError::PermissionDenied(message)
        | HdfsError::RPCError(_, message)
        | HdfsError::FatalRPCError(_, message) => io::Error::other(first_line(&message)),
        other => with_causes(&other),
    }
}
