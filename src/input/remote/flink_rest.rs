//! The REST API of a Flink JobManager or HistoryServer.

use std::io;

use jiff::Timestamp;
use serde::Deserialize;
use url::Url;

use super::http::{Http, below};
use crate::input::Period;

#[derive(Deserialize)]
struct Overview {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Job {
    jid: String,
    #[serde(default)]
    state: String,
    #[serde(default)]
    start_time: i64,
    /// Negative while the job runs.
    #[serde(default)]
    end_time: i64,
}

/// The plan of the job that a page is about: `/#/job/running/<id>/overview` or `/jobs/<id>[/plan]`.
pub(super) fn plan_of_page(url: &Url) -> Option<Url> {
    let is_id = |step: &&str| step.len() == 32 && step.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(route) = url.fragment().filter(|route| route.starts_with("/job")) {
        return Some(below(url, &["jobs", route.split('/').find(is_id)?, "plan"]));
    }
    let (root, job) = url.path().rsplit_once("/jobs/")?;
    let id = job.trim_end_matches('/').trim_end_matches("/plan");
    let mut root_url = url.clone();
    root_url.set_path(root);
    is_id(&id).then(|| below(&root_url, &["jobs", id, "plan"]))
}

/// The plan of every job that ran in `period`, oldest first. `None` if `url` is no Flink server.
pub(super) fn plans(http: &Http, url: &Url, period: Period) -> io::Result<Option<Vec<Url>>> {
    let path = url.path().trim_end_matches('/');
    let mut root = url.clone();
    root.set_path(path.strip_suffix("/jobs/overview").or(path.strip_suffix("/jobs")).unwrap_or(path));
    let Some(Overview { mut jobs }) = http.json(&below(&root, &["jobs", "overview"]))? else { return Ok(None) };
    // A job that is still being set up has no plan yet.
    jobs.retain(|job| job.state != "INITIALIZING" && job.ran_in(period));
    jobs.sort_by(|one, other| (one.start_time, &one.jid).cmp(&(other.start_time, &other.jid)));
    Ok(Some(jobs.iter().map(|job| below(&root, &["jobs", &job.jid, "plan"])).collect()))
}

impl Job {
    fn ran_in(&self, period: Period) -> bool {
        let time = |milliseconds| Timestamp::from_millisecond(milliseconds).ok().filter(|_| milliseconds > 0);
        period.overlaps(time(self.start_time).unwrap_or(Timestamp::MIN), time(self.end_time).unwrap_or(Timestamp::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "0123456789abcdef0123456789abcdef";

    fn plan_of(page: &str) -> Option<String> {
        plan_of_page(&Url::parse(&page.replace("ID", ID)).unwrap()).map(|url| url.as_str().replace(ID, "ID"))
    }

    #[test]
    fn a_page_about_one_job_leads_to_its_plan() {
        for page in ["#/job/running/ID/overview", "#/job/ID", "jobs/ID", "jobs/ID/plan/"] {
            let plan = plan_of(&format!("http://yarn.example.com/proxy/app_1/{page}"));
            assert_eq!(plan.as_deref(), Some("http://yarn.example.com/proxy/app_1/jobs/ID/plan"), "{page}");
        }
    }

    #[test]
    fn other_pages_and_files_lead_to_none() {
        for page in ["", "#/job/running", "jobs/overview", "jobs/ID/saved.json"] {
            assert_eq!(plan_of(&format!("http://flink.example.com/{page}")), None, "{page}");
        }
    }

    #[test]
    fn a_running_job_lies_in_every_period_after_its_start() {
        let job = |end_time| Job { jid: ID.to_owned(), state: String::new(), start_time: 1000, end_time };
        let period = Period { since: Timestamp::from_millisecond(5000).ok(), until: None };
        assert!(job(-1).ran_in(period) && job(6000).ran_in(period) && !job(2000).ran_in(period));
    }
}
