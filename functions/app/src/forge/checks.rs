//! What CI says of a commit: GitHub's check runs, and both forges' statuses.

use std::fmt::Write;

use http::{Method, Request, header};
use reflex_schema::{ForgeKind, Room};
use serde::Deserialize;

use super::pulls::encoded;
use super::{Remote, verdict};
use crate::{Error, Result, text};

const MAX_PAGES: usize = 10;
const MAX_SUMMARY_CHARS: usize = 2000;
const MAX_ANNOTATION_CHARS: usize = 300;
/// Of the end of a log. The failure is in there, followed by the job's cleaning up.
const LOG_BYTES: usize = 256 << 10;
const LOG_EXCERPT_CHARS: usize = 5000;
const ACTIONS_ERROR: &str = "##[error]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Pending,
    Passed,
    Failed,
    /// Cancelled, or waiting for a human: no change of the code would help.
    Stopped,
}

pub struct Check {
    pub name: String,
    pub state: State,
    summary: String,
    run: Option<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    pub id: i64,
    pub external_id: Option<String>,
    name: String,
    pub conclusion: Option<String>,
    output: Output,
    app: Option<Maker>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    annotations_count: u32,
}

#[derive(Deserialize)]
struct Maker {
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
}

impl Remote<'_> {
    /// The latest result of each.
    pub async fn checks(&self, commit: &str) -> Result<Vec<Check>> {
        #[derive(Deserialize)]
        struct Page {
            statuses: Option<Vec<Status>>,
            check_runs: Option<Vec<Run>>,
        }

        let lists: &[_] = match self.kind() {
            ForgeKind::Github => &["status?per_page=100", "check-runs?per_page=100"],
            ForgeKind::Gitea => &["status?limit=50"],
        };
        let mut checks = Vec::new();
        for list in lists {
            let path = self.at(&format!("commits/{commit}/{list}"));
            for Page { statuses, check_runs } in self.client.pages(&path, MAX_PAGES).await? {
                checks.extend(statuses.into_iter().flatten().map(Check::from));
                checks.extend(check_runs.into_iter().flatten().map(Check::from));
            }
        }
        checks.retain(|it| {
            !verdict::is_beside_the_point(&it.name, it.state == State::Failed, &it.summary)
        });
        Ok(checks)
    }

    /// The App's own latest check run of this name.
    pub async fn own_run(&self, commit: &str, name: &str) -> Result<Option<Run>> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<Run>,
        }

        let app = self.client.forge.app_id.unwrap_or_default();
        let list = format!("commits/{commit}/check-runs?app_id={app}&check_name={}", encoded(name));
        let page: Page = self.client.get(&self.at(&list)).await?;
        Ok(page.check_runs.into_iter().max_by_key(|run| run.id))
    }

    /// All that can be read about a failure: its summary, its annotations and its log's end.
    pub async fn explain(&self, check: &Check) -> Result<String> {
        let mut account = text::shorten(&check.summary, MAX_SUMMARY_CHARS);
        let Some(run) = &check.run else { return Ok(account) };
        for part in [self.annotations(run).await, self.log(run).await] {
            match part {
                Ok(part) if part.is_empty() => {}
                Ok(part) => _ = write!(account, "\n{part}"),
                // Logs expire, and a token may not be allowed to read them.
                Err(Error::Upstream(why)) => {
                    _ = write!(account, "\n(Not all could be read. {why})")
                }
                Err(other) => return Err(other),
            }
        }
        Ok(account.trim().to_owned())
    }

    async fn annotations(&self, run: &Run) -> Result<String> {
        #[derive(Deserialize)]
        struct Annotation {
            path: String,
            start_line: u32,
            message: Option<String>,
        }

        if run.output.annotations_count == 0 {
            return Ok(String::new());
        }
        let path = self.at(&format!("check-runs/{}/annotations?per_page=10", run.id));
        let annotations: Vec<Annotation> = self.client.get(&path).await?;
        let lines = annotations.into_iter().map(|Annotation { path, start_line, message }| {
            let line = format!("{path}:{start_line}: {}", message.unwrap_or_default());
            text::shorten(&line, MAX_ANNOTATION_CHARS)
        });
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }

    async fn log(&self, run: &Run) -> Result<String> {
        if run.app.as_ref().and_then(|app| app.slug.as_deref()) != Some("github-actions") {
            return Ok(String::new());
        }
        let path = self.at(&format!("actions/jobs/{}/logs", run.id));
        let redirect = self.client.send(Method::GET, &path, None).await?;
        let gone = |status| Error::Upstream(format!("The log was answered with {status}."));
        // The address is signed, and gets no token.
        let location = redirect.headers().get(header::LOCATION);
        let request = location.and_then(|it| Request::get(it.as_bytes()).body("".into()).ok());
        let request = request.ok_or_else(|| gone(redirect.status()))?;
        let log = self.client.app.fetch_end(request, LOG_BYTES).await?;
        if !log.status().is_success() {
            return Err(gone(log.status()));
        }
        Ok(excerpt(&String::from_utf8_lossy(log.body())))
    }
}

/// The lines that lead up to the log's last error, without their times.
fn excerpt(log: &str) -> String {
    let lines: Vec<_> = log.lines().collect();
    let end = lines.iter().rposition(|line| line.contains(ACTIONS_ERROR));
    let mut room = Room(LOG_EXCERPT_CHARS);
    let mut kept: Vec<_> = lines[..end.map_or(lines.len(), |end| end + 1)]
        .iter()
        .rev()
        .map(|line| match line.split_once(' ') {
            Some((time, rest)) if super::time(time).is_some() => text::shorten(rest, 500),
            _ => text::shorten(line, 500),
        })
        .take_while(|line| room.takes(line) && room.takes("\n"))
        .collect();
    kept.reverse();
    kept.join("\n")
}

impl From<Status> for Check {
    fn from(status: Status) -> Self {
        let state = match &*status.state {
            "pending" => State::Pending,
            "success" | "warning" | "skipped" => State::Passed,
            "failure" | "error" => State::Failed,
            _ => State::Stopped,
        };
        let summary = status.description.unwrap_or_default();
        Self { name: status.context, state, summary, run: None }
    }
}

impl From<Run> for Check {
    fn from(run: Run) -> Self {
        let state = match run.conclusion.as_deref() {
            None => State::Pending,
            Some("success" | "neutral" | "skipped") => State::Passed,
            Some("failure" | "timed_out") => State::Failed,
            Some(_) => State::Stopped,
        };
        let parts = [&run.output.title, &run.output.summary].into_iter().flatten();
        let summary = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
        Self { name: run.name.clone(), state, summary, run: Some(run) }
    }
}
