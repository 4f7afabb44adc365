//! The flags that name a store, its config and a window of time.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::inputs::{since, until};
use crate::Error;
use crate::graph::{Config, Store, Window};

const CONFIG: &str = "unplan.toml";

#[derive(Debug, clap::Args)]
pub(super) struct StoreArgs {
    /// The store
    #[arg(long, value_name = "FILE", env = "UNPLAN_DB", default_value = "unplan.db")]
    pub db: PathBuf,
    /// Rules, owners and consumers [default: unplan.toml beside the store, or here; else those of the last ingest]
    #[arg(long, value_name = "FILE", env = "UNPLAN_CONFIG")]
    config: Option<PathBuf>,
}

impl StoreArgs {
    pub(super) fn config(&self) -> Result<Option<Config>, Error> {
        let found = || [self.db.with_file_name(CONFIG), PathBuf::from(CONFIG)].into_iter().find(|path| path.exists());
        self.config.clone().or_else(found).map(|path| Config::load(&path)).transpose()
    }

    /// For questions.
    pub(super) fn open(&self) -> Result<Store, Error> {
        self.with(|path| Store::open(path))
    }

    /// For writing.
    pub(super) fn create(&self) -> Result<Store, Error> {
        self.with(|path| Store::create(path))
    }

    fn with(&self, open: fn(&Path) -> Result<Store, Error>) -> Result<Store, Error> {
        let config = self.config()?;
        let mut store = open(&self.db)?;
        config.into_iter().for_each(|config| store.configure(config));
        Ok(store)
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct WindowArgs {
    /// Only statements that ran from then on, and those without a date: 2026-03-01, 2026-03-01T08:00 (UTC), or 7d ago
    #[arg(long, value_name = "TIME", value_parser = since, help_heading = "Time")]
    since: Option<Timestamp>,
    /// The graph as it was then. A date means the end of that day
    #[arg(long, value_name = "TIME", value_parser = at, help_heading = "Time")]
    at: Option<Timestamp>,
    /// Also the variants that newer ones have replaced
    #[arg(long, help_heading = "Time")]
    retired: bool,
}

impl WindowArgs {
    pub(super) fn window(&self) -> Result<Window, Error> {
        match *self {
            Self { since: Some(since), at: Some(at), .. } if since > at => Err(Error::new("--since is after --at")),
            Self { since, at, retired } => Ok(Window { since, at, retired }),
        }
    }
}

fn at(text: &str) -> Result<Timestamp, String> {
    let is_day = text.parse::<jiff::civil::Date>().is_ok() && !text.contains(['T', 't', ' ']);
    until(text).map(|time| if is_day { time - std::time::Duration::from_millis(1) } else { time })
}
