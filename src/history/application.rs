//! One application: takes its events in order, and gives its statements.

use std::sync::Arc;

use super::Finding;
use super::events::Event;
use super::execution::Execution;
use super::groups::Groups;
use super::statement::Reader;
use super::streams::{Folder, Streams};
use super::window::Window;
use crate::lineage::Run;
use crate::{Analyzer, secrets};

pub(super) struct Application<'a> {
    reader: Reader<'a>,
    groups: Groups,
    window: Window,
    streams: Streams,
    has_started: bool,
}

impl<'a> Application<'a> {
    pub fn new(analyzer: &'a Analyzer) -> Self {
        Self {
            reader: Reader { analyzer, application: Run::default(), settings: Default::default() },
            groups: Groups::default(),
            window: Window::default(),
            streams: Streams::default(),
            has_started: false,
        }
    }

    /// Whether `event` belongs to the next application, as when logs were concatenated.
    pub fn is_ended_by(&self, event: &Event) -> bool {
        self.has_started && matches!(event, Event::Header { opens_log: true, .. } | Event::ApplicationStart(_))
    }

    pub fn add(&mut self, event: Event, file: &Arc<str>, line: u32, found: &mut Vec<Finding>) {
        let Self { reader, groups, window, streams, has_started } = self;
        match event {
            Event::Header { version, .. } => reader.application.engine_version = version,
            Event::Environment(settings) => reader.settings.update(settings),
            Event::ApplicationStart(start) => {
                *has_started = true;
                let run = &mut reader.application;
                let name = start.name.map(|name| secrets::mask(&name).into_owned());
                (run.application, run.attempt, run.job, run.user) = (start.id, start.attempt, name, start.user);
            }
            Event::ExecutionStart(mut start) => {
                reader.settings.update(std::mem::take(&mut start.settings));
                let root = start.root;
                let mut execution = Execution::new(*start, Arc::clone(file), line);
                if root.is_none() && execution.stream.is_none() {
                    execution.stream = streams.likely_id(&execution.description).cloned();
                }
                groups.start(execution, root);
            }
            Event::Replanned { execution, info } => {
                groups.execution(execution).map_or((), |it| it.watch(info.counters))
            }
            Event::DriverCounters(update) => {
                groups.execution(update.execution_id).map_or((), |it| it.count(&update.accum_updates))
            }
            Event::ExecutionEnd(end) => groups.end(end),
            Event::JobStart { job, execution, stages, stream } => groups.start_job(job, execution, stages, stream),
            Event::StageEnd(end) => groups.end_stage(&end),
            Event::JobEnd { job, error } => groups.end_job(job, error),
            Event::StreamStart(start) => streams.start(start),
            Event::StreamProgress(progress) => streams.progress(progress, &mut Folder { reader, window, found }),
            Event::StreamEnd(end) => streams.end(&end, &mut Folder { reader, window, found }),
        }
        self.take_finished(found);
    }

    /// Gives what is still held, and the number of executions that had not ended.
    pub fn finish(mut self, found: &mut Vec<Finding>) -> usize {
        let unfinished = self.groups.close_all();
        self.take_finished(found);
        self.window.release(0, &self.reader, found);
        self.streams.end_all(&mut Folder { reader: &self.reader, window: &self.window, found });
        unfinished
    }

    fn take_finished(&mut self, found: &mut Vec<Finding>) {
        let Self { reader, groups, window, streams, .. } = self;
        for group in groups.finished.drain(..) {
            // A job's word is better than a guess from the description.
            let mut members = group.members.iter();
            let named_by_job =
                members.clone().filter(|member| member.jobs > Some(0)).find_map(|member| member.stream.clone());
            match named_by_job.or_else(|| members.find_map(|member| member.stream.clone())) {
                Some(id) => streams.add(id, group, &mut Folder { reader, window, found }),
                None => window.add(group, reader, found),
            }
        }
    }
}
