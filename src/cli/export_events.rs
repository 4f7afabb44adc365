//! OpenLineage events, printed or sent, for `--format openlineage` and `export`.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use super::{Status, messages};
use crate::batch::counted;
use crate::catalog::Catalog;
use crate::export::openlineage::{Emitter, Settings, Transport};
use crate::render::{printable, write_json_line};
use crate::{Error, Record};

/// After so many refusals in a row the receiver is taken to be down.
const MAX_REFUSALS: u32 = 5;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "OpenLineage")]
pub(super) struct EventArgs {
    /// Send to this receiver, and print only what it did not take [default: from OPENLINEAGE_*]
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,
    /// The namespace of jobs
    #[arg(long, value_name = "NAME", env = "OPENLINEAGE_NAMESPACE", default_value = "default")]
    namespace: String,
    /// Rename a namespace of datasets, as in hive=hive://metastore:9083 (repeatable)
    #[arg(long, value_name = "FROM=TO", value_parser = renaming)]
    map_namespace: Vec<(String, String)>,
}

pub(super) struct Events {
    emitter: Emitter,
    transport: Option<Transport>,
    out: BufWriter<Stdout>,
    sent: u64,
    undelivered: u64,
    refusals_in_a_row: u32,
}

impl EventArgs {
    pub(super) fn events(&self) -> Result<Events, Error> {
        let (job_namespace, namespaces) = (self.namespace.clone(), self.map_namespace.clone());
        Ok(Events {
            emitter: Emitter { job_namespace, namespaces, ..Emitter::default() },
            transport: Transport::new(Settings::from_environment(self.url.as_deref())?)?,
            out: BufWriter::with_capacity(64 << 10, io::stdout()),
            sent: 0,
            undelivered: 0,
            refusals_in_a_row: 0,
        })
    }
}

impl Events {
    pub(super) fn add(&mut self, record: &Record, job: &str, catalog: &Catalog) -> io::Result<()> {
        for event in self.emitter.events(record, job, catalog) {
            let Some(transport) = &self.transport else {
                write_json_line(&mut self.out, &event)?;
                continue;
            };
            match (self.refusals_in_a_row < MAX_REFUSALS).then(|| transport.send(&event)) {
                Some(Ok(())) => {
                    (self.sent, self.refusals_in_a_row) = (self.sent + 1, 0);
                    continue;
                }
                Some(Err(refusal)) => {
                    let [kind, name] = [&event["eventType"], &event["job"]["name"]].map(|it| it.as_str().unwrap_or(""));
                    messages::warn(
                        None,
                        &Error::new(format!("{kind} of {name} was not delivered: {}", refusal.reason)),
                    );
                    self.refusals_in_a_row += if refusal.is_particular { 1 } else { MAX_REFUSALS };
                }
                None => {}
            }
            self.undelivered += 1;
            if !self.out.get_ref().is_terminal() {
                // A closed pipe counts as success elsewhere, and must not hide a failure here.
                let _ = write_json_line(&mut self.out, &event);
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<Status> {
        let flushed = self.out.flush();
        let Some(transport) = &self.transport else { return flushed.map(|()| Status::Success) };
        let address = transport.address();
        if self.undelivered == 0 {
            messages::say(&format!("Sent {} to {}\n", counted(self.sent, "event"), printable(&address)));
            return Ok(Status::Success);
        }
        let all = counted(self.sent + self.undelivered, "event");
        let error = Error::new(format!("{} of {all} did not reach {address}", self.undelivered))
            .with_help("Run the same command again: run ids are stable, so nothing is duplicated.");
        Ok(messages::fail(None, &error))
    }
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    let names = text.split_once('=').filter(|(from, to)| !from.is_empty() && !to.is_empty());
    names.map(|(from, to)| (from.to_owned(), to.to_owned())).ok_or("expected FROM=TO")
}
