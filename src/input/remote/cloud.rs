//! S3, Google Cloud Storage and Azure, through `object_store`, which pages, retries and resumes a broken download.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures::StreamExt;
use futures::stream::BoxStream;
use jiff::Timestamp;
use object_store::aws::{AmazonS3ConfigKey, resolve_bucket_region};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::path::Path as Key;
use object_store::{ClientConfigKey, ClientOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::{Builder, Runtime};

use super::{aws, key, with_causes};
use crate::input::store::{Entry, Opened, Store};

/// A large log is one long download, so silence is limited instead of the whole request. Plain HTTP is only ever
/// used for an endpoint that the user wrote with `http://`.
const CLIENT: [(ClientConfigKey, &str); 3] =
    [(ClientConfigKey::Timeout, "24h"), (ClientConfigKey::ReadTimeout, "60s"), (ClientConfigKey::AllowHttp, "true")];

fn retries() -> RetryConfig {
    RetryConfig { max_retries: 6, retry_timeout: Duration::from_hours(24), ..RetryConfig::default() }
}

pub(super) struct Bucket {
    /// `scheme://authority`, as the user wrote it.
    root: String,
    objects: Box<dyn ObjectStore>,
    runtime: Arc<Runtime>,
}

impl Bucket {
    pub fn s3(root: &str) -> io::Result<Self> {
        let name = authority(root);
        let runtime = runtime()?;
        let mut builder = aws::builder()?.with_bucket_name(name).with_retry(retries());
        let placed = [AmazonS3ConfigKey::Region, AmazonS3ConfigKey::Endpoint, AmazonS3ConfigKey::S3Endpoint];
        if placed.iter().all(|key| builder.get_config_value(key).is_none()) {
            let region = runtime.block_on(resolve_bucket_region(name, &ClientOptions::new()));
            builder = builder.with_region(region.map_err(io_error)?);
        }
        for (key, value) in CLIENT {
            builder = builder.with_config(AmazonS3ConfigKey::Client(key), value);
        }
        Self::new(root, builder.build(), runtime)
    }

    pub fn google(root: &str) -> io::Result<Self> {
        let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(authority(root)).with_retry(retries());
        for (key, value) in CLIENT {
            builder = builder.with_config(GoogleConfigKey::Client(key), value);
        }
        Self::new(root, builder.build(), runtime()?)
    }

    pub fn azure(root: &str) -> io::Result<Self> {
        let url = format!("abfss://{}", authority(root));
        let mut builder = MicrosoftAzureBuilder::from_env().with_url(url).with_retry(retries());
        for (key, value) in CLIENT {
            builder = builder.with_config(AzureConfigKey::Client(key), value);
        }
        Self::new(root, builder.build(), runtime()?)
    }

    fn new(root: &str, objects: object_store::Result<impl ObjectStore>, runtime: Arc<Runtime>) -> io::Result<Self> {
        Ok(Bucket { root: root.to_owned(), objects: Box::new(objects.map_err(io_error)?), runtime })
    }
}

impl Store for Bucket {
    fn display(&self, path: &Path) -> String {
        format!("{}/{}", self.root, key(path))
    }

    fn stat(&self, path: &Path) -> io::Result<Entry> {
        let key = object_key(path)?;
        if key.as_ref().is_empty() {
            return Ok(Entry::folder(path));
        }
        self.runtime.block_on(async {
            // A folder is a prefix, and some stores also show it as an empty object.
            let object = match self.objects.head(&key).await {
                Ok(object) if object.size > 0 => return Ok(entry(object)),
                other => other,
            };
            match self.objects.list(Some(&key)).next().await.transpose().map_err(io_error)? {
                Some(_) => Ok(Entry::folder(path)),
                None => object.map(entry).map_err(io_error),
            }
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let key = object_key(folder)?;
        let listing = self.runtime.block_on(self.objects.list_with_delimiter(Some(&key))).map_err(io_error)?;
        let folders: std::collections::BTreeSet<_> = listing.common_prefixes.into_iter().collect();
        let files = listing.objects.into_iter();
        let files = files.filter(|file| file.size > 0 || !(file.location == key || folders.contains(&file.location)));
        Ok(files.map(entry).chain(folders.iter().map(|folder| Entry::folder(folder.as_ref()))).collect())
    }

    fn open(&self, path: &Path) -> io::Result<Opened> {
        let chunks = self.runtime.block_on(self.objects.get(&object_key(path)?)).map_err(io_error)?.into_stream();
        Ok(Opened::Stream(Box::new(Download { chunks, chunk: Bytes::new(), runtime: Arc::clone(&self.runtime) })))
    }
}

struct Download {
    chunks: BoxStream<'static, object_store::Result<Bytes>>,
    chunk: Bytes,
    runtime: Arc<Runtime>,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.runtime.block_on(self.chunks.next()) {
                Some(chunk) => self.chunk = chunk.map_err(io_error)?,
                None => {
                    self.chunks = futures::stream::empty().boxed();
                    return Ok(0);
                }
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}

fn runtime() -> io::Result<Arc<Runtime>> {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().map(Arc::new)
}

fn authority(root: &str) -> &str {
    root.split_once("://").map_or(root, |(_, authority)| authority)
}

fn object_key(path: &Path) -> io::Result<Key> {
    Key::parse(key(path)).map_err(io::Error::other)
}

fn entry(object: ObjectMeta) -> Entry {
    let modified = Timestamp::from_second(object.last_modified.timestamp()).ok();
    Entry { size: object.size, modified, ..Entry::file(object.location.as_ref()) }
}

fn io_error(error: object_store::Error) -> io::Error {
    match error {
        object_store::Error::NotFound { .. } => io::Error::new(ErrorKind::NotFound, "no such object or folder"),
        other => {
            // The rest of a store's XML can echo the request, with its session token.
            let message = with_causes(&other).to_string();
            let Some((start, xml)) = message.split_once('<') else { return io::Error::other(message) };
            let element = |name| Some(xml.split_once(&format!("<{name}>"))?.1.split(['<', '\n']).next()?.trim());
            let reason: Vec<_> = ["Code", "Message"].into_iter().filter_map(element).collect();
            io::Error::other(format!("{start}{}", reason.join(": ")))
        }
    }
}
