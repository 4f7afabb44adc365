//! The store's handles, and the threads on which requests use them.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokio::sync::Semaphore;

use super::problem::Problem;
use crate::Error;
use crate::graph::{Config, Ingest, Labels, Store, View, Window};

/// A handle is opened anew after this long, and then has the config that the latest ingest left.
const HANDLE_AGE: Duration = Duration::from_secs(30);

/// Work of one kind waits its turn, so that slow questions and writes cannot hold up a search.
#[derive(Debug)]
pub(super) struct Lane(Arc<Semaphore>);

impl Lane {
    pub fn new(width: usize) -> Self {
        Self(Arc::new(Semaphore::new(width)))
    }

    /// Runs `work` where it may block, and answers with its result as JSON.
    pub async fn run<T: Serialize>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        // The work holds the turn, since it goes on when its client has left.
        let turn = Arc::clone(&self.0).acquire_owned().await;
        let json = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work().map(|answer| serde_json::to_vec(&answer).expect("answers have only strings as keys"))
        });
        let json = json
            .await
            .map_err(|_| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "unplan failed on this request"))??;
        Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
    }
}

#[derive(Debug)]
pub(super) struct Stores {
    path: PathBuf,
    config: Option<Config>,
    idle: Mutex<Vec<(Store, Instant)>>,
}

impl Stores {
    /// Makes the store if there is none, so that producers can fill it.
    pub fn new(path: PathBuf, config: Option<Config>) -> Result<Self, Error> {
        if !path.exists() {
            Store::create(&path)?;
        }
        let stores = Self { path, config, idle: Mutex::default() };
        if stores.config.is_some() {
            // If the store cannot be written, the view below says so where that matters.
            let _ = stores.with_handle(|store| ingest(store, Labels::default(), |ingest| Ok(ingest.declare()?)));
        }
        stores.with_handle(|store| store.view(Window::default()).map(drop))?;
        Ok(stores)
    }

    pub fn read<T>(&self, window: Window, ask: impl FnOnce(&View) -> Result<T, Problem>) -> Result<T, Problem> {
        self.with_handle(|store| ask(&store.view(window)?))
    }

    /// All that `add` adds is committed, or nothing.
    pub fn write<T>(&self, labels: Labels, add: impl FnOnce(&mut Ingest) -> Result<T, Problem>) -> Result<T, Problem> {
        self.with_handle(|store| ingest(store, labels, add))
    }

    fn with_handle<T, E: From<Error>>(&self, work: impl FnOnce(&mut Store) -> Result<T, E>) -> Result<T, E> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().pop();
        let (mut store, opened) = match kept.filter(|(_, opened)| opened.elapsed() < HANDLE_AGE) {
            Some(kept) => kept,
            None => {
                let mut store = Store::open(&self.path)?;
                self.config.iter().for_each(|config| store.configure(config.clone()));
                (store, Instant::now())
            }
        };
        let result = work(&mut store);
        idle().push((store, opened));
        result
    }
}

fn ingest<T>(
    store: &mut Store,
    labels: Labels,
    add: impl FnOnce(&mut Ingest) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let mut ingest = store.ingest(labels)?;
    let answer = add(&mut ingest)?;
    ingest.commit()?;
    Ok(answer)
}
