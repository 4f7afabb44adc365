//! The Spark History Server's REST API. Its `/sql` pages lack the plan's tree and old servers lack them altogether,
//! so each application's whole log is downloaded.

use std::collections::BTreeMap;
use std::io;

use jiff::Timestamp;
use serde::Deserialize;
use url::Url;

use super::http::{Http, below};
use crate::input::Period;

const PAGE: usize = 1000;
const APPLICATIONS: [&str; 3] = ["api", "v1", "applications"];

#[derive(Deserialize)]
struct Application {
    id: String,
    /// The newest first.
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    attempt_id: Option<String>,
    #[serde(default)]
    start_time_epoch: i64,
    #[serde(default)]
    end_time_epoch: i64,
}

/// The log of the application that a page is about: `/history/<app>/[<attempt>/]SQL/` or
/// `/api/v1/applications/<app>[/<attempt>][/logs]`.
pub(super) fn log_of_page(url: &Url) -> Option<Url> {
    let steps: Vec<_> = url.path_segments()?.filter(|step| !step.is_empty()).collect();
    let is_id = |step: &str| step.contains(|c: char| c.is_ascii_digit()) && !step.contains('.');
    let (root, rest) = (0..steps.len()).rev().find_map(|at| match &steps[at..] {
        ["api", "v1", "applications", rest @ ..] if !rest.is_empty() => Some((&steps[..at], rest)),
        ["history", rest @ ..] if rest.first().is_some_and(|step| is_id(step)) => Some((&steps[..at], rest)),
        _ => None,
    })?;
    let attempt = rest.get(1).filter(|step| step.bytes().all(|byte| byte.is_ascii_digit()));
    let path = [root, &APPLICATIONS, &rest[..1], attempt.map_or(&[], std::slice::from_ref), &["logs"]].concat();
    let mut log = below(url, &[]);
    log.set_path(&path.join("/"));
    Some(log)
}

/// The log of every attempt that may have run in `period`, oldest first. `None` if `url` is no History Server.
pub(super) fn logs(http: &Http, url: &Url, period: Period) -> io::Result<Option<Vec<Url>>> {
    let is_list = url.path().trim_end_matches('/').ends_with("/api/v1/applications");
    let list = below(url, if is_list { &[] } else { &APPLICATIONS });
    let page = |mut query: Vec<(&str, String)>| {
        query.extend(period.until.map(|until| ("maxDate", date(until))));
        let mut page = list.clone();
        page.query_pairs_mut().extend_pairs(query);
        http.json::<Vec<Application>>(&page)
    };

    // Running applications are asked for first, so that one that finishes meanwhile is in the second list.
    let Some(running) = page(vec![("status", "running".to_owned())])? else { return Ok(None) };
    let mut found: BTreeMap<_, _> =
        running.into_iter().map(|application| (application.id, application.attempts)).collect();

    // The API has no offset. It lists by end time, newest first, so each page ends where the last one stopped.
    let (mut limit, mut before) = (PAGE, None);
    loop {
        let mut query = vec![("status", "completed".to_owned()), ("limit", limit.to_string())];
        query.extend(period.since.map(|since| ("minEndDate", date(since))));
        query.extend(before.map(|before| ("maxEndDate", date(before))));
        let applications =
            page(query)?.ok_or_else(|| io::Error::other("the server's list of applications broke off"))?;
        let is_last = applications.len() != limit;
        let ends = applications.iter().filter_map(|application| application.attempts.first());
        let oldest = ends.filter_map(|attempt| Timestamp::from_millisecond(attempt.end_time_epoch).ok()).min();
        found.extend(applications.into_iter().map(|application| (application.id, application.attempts)));
        if is_last {
            break;
        } else if oldest.is_some() && before.is_none_or(|before| oldest < Some(before)) {
            before = oldest;
        } else {
            limit *= 2;
        }
    }

    let mut attempts: Vec<_> =
        found.iter().flat_map(|(id, attempts)| attempts.iter().map(move |attempt| (id, attempt))).collect();
    attempts.sort_by_key(|(_, attempt)| attempt.start_time_epoch);
    let log = |(id, attempt): (&String, &Attempt)| match &attempt.attempt_id {
        Some(attempt) => below(&list, &[id, attempt, "logs"]),
        None => below(&list, &[id, "logs"]),
    };
    Ok(Some(attempts.into_iter().map(log).collect()))
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S%.3fGMT").to_string()
}
