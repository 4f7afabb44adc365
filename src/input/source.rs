//! One unit of work, and how its bytes become text.

use std::io::{self, Read, Seek};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;

use super::codec::{self, Peeked};
use super::store::{Entry, Opened, STDIN, Store};
use super::{InputError, archive, layout};

/// A file, or the files of one application's log. [`find`](super::find) lists them, and opens none.
#[derive(Clone)]
pub struct Source {
    store: Arc<dyn Store>,
    /// Never empty. A folder stands alone, and is a rolling log that is listed only when it is read.
    entries: Vec<Entry>,
    /// An archive within an archive is refused, since one can be made to hold itself.
    in_archive: bool,
    /// Whether it is one of a folder's SQL scripts, some of which may hold only definitions.
    pub is_script_of_folder: bool,
}

/// The files of a [`Source`].
pub struct Parts {
    /// In reading order.
    pub files: Vec<Part>,
    /// Whether the application was still writing its log.
    pub in_progress: bool,
    /// When the last of the files was changed, if the store knows and the log is closed.
    pub modified: Option<Timestamp>,
    /// What is missing from the files, in words for the user.
    pub notes: Vec<String>,
}

/// One file of a [`Source`].
pub struct Part {
    store: Arc<dyn Store>,
    entry: Entry,
    in_archive: bool,
}

/// What a [`Part`] holds.
pub enum Content {
    /// Decompressed, and UTF-8 unless the file was in an encoding without a byte order mark.
    Text(Peeked),
    /// The files and logs in a zip archive.
    Archive(Vec<Result<Source, InputError>>),
}

impl Source {
    pub(super) fn new(store: &Arc<dyn Store>, entries: Vec<Entry>, in_archive: bool) -> Self {
        Source { store: Arc::clone(store), entries, in_archive, is_script_of_folder: false }
    }

    /// The path or URL of the file, or of the folder of a log in several files, without credentials.
    pub fn name(&self) -> String {
        let first = &self.entries[0].path;
        let folder = first.parent().filter(|folder| self.entries.len() > 1 && !folder.as_os_str().is_empty());
        self.store.display(folder.unwrap_or(first))
    }

    /// Whether this is standard input.
    pub fn is_stdin(&self) -> bool {
        self.name() == STDIN
    }

    /// Inputs that [`find`](super::find) turns into this source again.
    pub fn locations(&self) -> impl Iterator<Item = String> {
        self.entries.iter().map(|entry| self.store.display(&entry.path))
    }

    /// Lists the source's files.
    pub fn parts(&self) -> io::Result<Parts> {
        let mut entries = self.entries.clone();
        if entries[0].is_folder {
            entries = self.store.list(&entries[0].path)?;
            entries.retain(|entry| layout::log_key(entry).is_some() && !layout::is_passed_over(entry));
        }
        let in_progress = entries.iter().any(layout::is_in_progress);
        let modified = entries.iter().filter_map(|entry| entry.modified).max().filter(|_| !in_progress);
        let (entries, notes) = layout::order(entries);
        if entries.is_empty() && !in_progress {
            return Err(io::Error::other("this rolling log has no file named events_<number>_<application>"));
        }
        let part = |entry| Part { store: Arc::clone(&self.store), entry, in_archive: self.in_archive };
        Ok(Parts { files: entries.into_iter().map(part).collect(), in_progress, modified, notes })
    }
}

impl Part {
    /// The file's path or URL, without credentials.
    pub fn name(&self) -> String {
        self.store.display(&self.entry.path)
    }

    /// The stored size in bytes, or 0 where it is not known.
    pub fn size(&self) -> u64 {
        self.entry.size
    }

    /// Opens the file.
    pub fn open(&self) -> io::Result<Content> {
        let (mut raw, file) = match self.store.open(&self.entry.path)? {
            Opened::File(file) => {
                let file = Arc::new(file);
                (Peeked::new(Box::new(Arc::clone(&file))), Some(file))
            }
            Opened::Stream(stream) => (Peeked::new(stream), None),
        };
        if !archive::is_zip(raw.head()) {
            return Ok(Content::Text(Peeked::new(Box::new(decode(codec::decompress(raw)?)))));
        }
        if self.in_archive {
            return Err(io::Error::other("an archive within an archive is not read; unpack the outer one"));
        }
        let file = match file.filter(|file| file.as_ref().rewind().is_ok()) {
            Some(file) => file.try_clone()?,
            None => spool(&mut raw)?,
        };
        archive::sources(self.name(), file).map(Content::Archive)
    }
}

/// `bytes` as UTF-8, from whichever encoding their byte order mark names. Without a mark they pass unchanged.
pub fn decode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Copies a stream into a temporary file that has no name, and so vanishes when it is closed.
pub(super) fn spool(stream: &mut dyn Read) -> io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    file.rewind()?;
    Ok(file)
}
