//! Stores behind a URL. Each starts its client, and the threads that it needs, only when a URL names it.

mod aws;
mod cloud;
mod flink_rest;
mod hdfs;
mod history_server;
pub(super) mod http;
mod web;

use std::collections::hash_map::{Entry, HashMap};
use std::error::Error;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Period;
use super::store::Store;
use super::walk::Walk;

pub(super) fn is_url(input: &str) -> bool {
    input.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric))
}

/// The clients made so far, so that a long list of URLs shares a few.
#[derive(Default)]
pub(super) struct Remotes {
    /// By `scheme://authority`. A failure is kept too, so that it is not waited for again.
    stores: HashMap<String, Result<Arc<dyn Store>, String>>,
    web: Option<Arc<web::Web>>,
}

impl Remotes {
    pub fn add(&mut self, url: &str, period: Period, walk: &mut Walk) {
        // Split by hand, as Hadoop does: in a path on these stores `?`, `#` and `%` are characters like any other.
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let scheme = scheme.to_ascii_lowercase();
        if matches!(scheme.as_str(), "http" | "https") {
            if let Err(error) = self.web().and_then(|web| web.add(url, period, walk)) {
                walk.fail(web::without_credentials(url), error);
            }
            return;
        }
        if let Some((user, host)) =
            authority.rsplit_once('@').or_else(|| rest.rsplit_once('@').filter(|_| is_s3(&scheme)))
            && user.split('/').next().is_some_and(|user| user.contains(':'))
        {
            let cause = io::Error::other("credentials in this kind of URL are not used; put them in the environment");
            return walk.fail(format!("{scheme}://{host}"), cause);
        }
        let store = match self.stores.entry(format!("{scheme}://{authority}")) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let store = connect(&scheme, new.key()).map_err(|error| error.to_string());
                new.insert(store)
            }
        };
        match store {
            Ok(store) => walk.add_path(store, Path::new(path.trim_matches('/'))),
            Err(message) => walk.fail(url.to_owned(), io::Error::other(message.clone())),
        }
    }

    fn web(&mut self) -> io::Result<Arc<web::Web>> {
        let web = self.web.take().map_or_else(|| web::Web::new().map(Arc::new), Ok)?;
        Ok(Arc::clone(self.web.insert(web)))
    }
}

fn is_s3(scheme: &str) -> bool {
    matches!(scheme, "s3" | "s3a" | "s3n")
}

fn connect(scheme: &str, root: &str) -> io::Result<Arc<dyn Store>> {
    Ok(match scheme {
        _ if is_s3(scheme) => Arc::new(cloud::Bucket::s3(root)?),
        "gs" => Arc::new(cloud::Bucket::google(root)?),
        "abfs" | "abfss" | "wasb" | "wasbs" | "az" => Arc::new(cloud::Bucket::azure(root)?),
        "hdfs" | "viewfs" => Arc::new(hdfs::Hdfs::connect(root)?),
        _ => {
            let known = "s3://, gs://, abfs://, hdfs://, http:// and https://";
            return Err(io::Error::other(format!("{scheme}:// is not supported; unplan reads {known}")));
        }
    })
}

/// A path as a remote store spells it, also on Windows.
fn key(path: &Path) -> String {
    path.iter().map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// An error with the causes that its own message leaves out, since the last one is usually the useful one.
fn with_causes(error: &dyn Error) -> io::Error {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    io::Error::other(web::without_credentials(&message))
}
