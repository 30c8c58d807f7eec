//! Datadog: logs, traces and metrics.

use std::fmt::Write;

use anyhow::Result;
use jiff::Timestamp;
use reqwest::{Method, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::time::Window;
use crate::context::api::{Api, address, link, refuse};
use crate::context::settings::Variables;
use crate::context::source::{
    Item, Operation, Page, Source, after, cursor, each, fields, links, parameter, parse, start_of,
    text,
};

const PAGE: usize = 25;
const MAX_POINTS: usize = 40;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    site: Option<String>,
    api_url: Option<String>,
    api_key_variable: Option<String>,
    app_key_variable: Option<String>,
}

pub struct Datadog {
    api: Api,
    app: Url,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// In Datadog's search syntax, such as `service:shop status:error` or `trace_id:123`.
    query: String,
    #[serde(flatten)]
    window: Window,
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Count {
    /// In Datadog's search syntax.
    query: String,
    /// A facet such as `service`, `version` or `@error.kind`. By default, one count of all.
    by: Option<String>,
    #[serde(flatten)]
    window: Window,
}

#[derive(Deserialize, JsonSchema)]
struct Metrics {
    /// Such as `sum:trace.http.request.errors{service:shop} by {version}.as_count()`.
    query: String,
    #[serde(flatten)]
    window: Window,
}

type Bounds = (Timestamp, Timestamp);

impl Datadog {
    pub fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let api_key = variables.secret(&settings.api_key_variable, "DD_API_KEY")?;
        let app_key = variables.secret(&settings.app_key_variable, "DD_APP_KEY")?;
        let site = settings.site.as_deref().unwrap_or("datadoghq.com").trim();
        let site = site.trim_start_matches("https://").trim_start_matches("app.");
        // Only the oldest sites, which have no region in their name, have an `app.`.
        let app = if site.matches('.').count() > 1 { "" } else { "app." };
        let api_url = settings.api_url.unwrap_or_else(|| format!("https://api.{site}"));
        Ok(Self {
            api: Api::new(&api_url, &[("dd-api-key", &api_key), ("dd-application-key", &app_key)])?,
            app: address(&format!("https://{app}{site}"))?,
        })
    }

    /// Datadog takes its searches as POST requests.
    fn search(&self, path: [&str; 3], body: &Value) -> Result<Value> {
        self.api
            .json(self.api.request(Method::POST, &[&["api", "v2"][..], &path].concat()).json(body))
    }

    fn link(&self, path: &[&str], query: &[(&str, &str)], (from, to): Bounds) -> Option<Url> {
        let [from, to] = [from, to].map(|time| time.as_millisecond().to_string());
        let window = [("from_ts", &*from), ("to_ts", &*to), ("live", "false")];
        Some(link(&self.app, path, &[query, &window].concat()))
    }

    /// A page of events, newest first. A cursor holds its window, since `now` moves between pages.
    fn events(
        &self,
        is_logs: bool,
        Search { query, window, cursor: given }: Search,
    ) -> Result<Page> {
        let (bounds, page) = match given.as_deref().filter(|it| !it.is_empty()).map(resume) {
            None => (window.bounds()?, json!({ "limit": PAGE })),
            Some(Some((bounds, cursor))) => (bounds, json!({ "limit": PAGE, "cursor": cursor })),
            Some(None) => return refuse("Give the cursor exactly as it came."),
        };
        let body = json!({ "filter": filter(&query, bounds), "page": page, "sort": "-timestamp" });
        let found = if is_logs {
            self.search(["logs", "events", "search"], &body)?
        } else {
            let body = json!({ "data": { "type": "search_request", "attributes": body } });
            self.search(["spans", "events", "search"], &body)?
        };
        let item = |event| if is_logs { self.log(event, &query, bounds) } else { self.span(event) };
        let [from, to] = [bounds.0, bounds.1].map(Timestamp::as_millisecond);
        let next = cursor(&found["meta"]["page"]["after"]).map(|it| format!("{from}:{to}:{it}"));
        let items = each(&found["data"]).map(item).chain(cut_short(&found)).collect();
        Ok(Page { items, next, ..Page::default() })
    }

    fn log(&self, event: &Value, query: &str, bounds: Bounds) -> Item {
        let field = |name: &str| text(&event["attributes"][name]);
        let more = ["host", "attributes", "tags"].map(|name| (name, field(name)));
        let about = ["timestamp", "status", "service"].map(field).join(" ");
        Item {
            title: format!("{about}: {}", start_of(&field("message"), 60)),
            url: self.link(&["logs"], &[("query", query), ("event", &text(&event["id"]))], bounds),
            text: format!("{}\n{}", field("message"), fields(more)),
        }
    }

    fn span(&self, event: &Value) -> Item {
        let field = |name: &str| text(&event["attributes"][name]);
        let names = [
            "trace_id",
            "span_id",
            "parent_id",
            "status",
            "end_timestamp",
            "env",
            "error",
            "custom",
            "attributes",
        ];
        let (trace, span) = (field("trace_id"), field("span_id"));
        Item {
            title: ["start_timestamp", "service", "resource_name"].map(field).join(" "),
            url: Some(link(&self.app, &["apm", "trace", &trace], &[("spanID", &span)])),
            text: fields(names.map(|name| (name, field(name)))),
        }
    }

    fn count(&self, Count { query, by, window }: Count) -> Result<Page> {
        let bounds = window.bounds()?;
        let sort = json!({ "type": "measure", "aggregation": "count", "order": "desc" });
        let by = by.filter(|facet| !facet.is_empty());
        let groups = by.iter().map(|facet| json!({ "facet": facet, "limit": PAGE, "sort": sort }));
        let body = json!({
            "filter": filter(&query, bounds),
            "compute": [{ "aggregation": "count" }],
            "group_by": groups.collect::<Vec<_>>(),
        });
        let found = self.search(["logs", "analytics", "aggregate"], &body)?;
        let mut counts = String::new();
        for bucket in each(&found["data"]["buckets"]) {
            let group =
                by.as_ref().map(|facet| format!(" with {facet} {}", text(&bucket["by"][facet])));
            writeln!(
                counts,
                "{} logs{}",
                text(&bucket["computes"]["c0"]),
                group.unwrap_or_default()
            )?;
        }
        let item = Item {
            title: format!("Logs that match {query}, {} to {}", bounds.0, bounds.1),
            url: self.link(&["logs"], &[("query", &query)], bounds),
            text: if counts.is_empty() { "No logs match.".into() } else { counts },
        };
        let items = [item].into_iter().chain(cut_short(&found)).collect();
        Ok(Page { items, titles_repeat_input: true, ..Page::default() })
    }

    fn metrics(&self, Metrics { query, window }: Metrics) -> Result<Page> {
        let bounds = window.bounds()?;
        let [from, to] = [bounds.0, bounds.1].map(|time| time.as_second().to_string());
        let asked = [("from", &*from), ("to", &*to), ("query", &*query)];
        let found = self.api.get(&["api", "v1", "query"], &asked)?;
        if found["status"] == "error" {
            return refuse(format!("It was rejected: {}", text(&found["error"])));
        }
        let item = |series: &Value| Item {
            title: text(&series["expression"]),
            url: self.link(
                &["metric", "explorer"],
                &[("exp_metric", &text(&series["metric"]))],
                bounds,
            ),
            text: points(&series["pointlist"]),
        };
        let items = each(&found["series"]).map(item).collect();
        Ok(Page { items, titles_repeat_input: true, ..Page::default() })
    }
}

fn filter(query: &str, (from, to): Bounds) -> Value {
    json!({ "query": query, "from": from.to_string(), "to": to.to_string() })
}

fn resume(cursor: &str) -> Option<(Bounds, &str)> {
    let mut parts = cursor.splitn(3, ':');
    let mut time = || Timestamp::from_millisecond(parts.next()?.parse().ok()?).ok();
    let bounds = (time()?, time()?);
    Some((bounds, parts.next()?))
}

fn cut_short(found: &Value) -> Option<Item> {
    let text = "Datadog ran out of time, so this result is partial. Narrow the query.".into();
    let item = Item { title: "Partial result".into(), url: None, text };
    (found["meta"]["status"] == "timeout").then_some(item)
}

/// A line for each stretch of the series, with its extremes, so that no spike is averaged away.
fn points(list: &Value) -> String {
    let point = |pair: &Value| {
        Some((Timestamp::from_millisecond(pair[0].as_f64()? as i64).ok()?, pair[1].as_f64()?))
    };
    let points: Vec<_> = each(list).filter_map(point).collect();
    let line = |stretch: &[(Timestamp, f64)]| {
        let values = || stretch.iter().map(|(_, value)| *value);
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
        let [low, high] = [low, high].map(|value| value as f32);
        match low == high {
            true => format!("{} {low}\n", stretch[0].0),
            false => format!("{} {low} to {high}\n", stretch[0].0),
        }
    };
    points.chunks(points.len().div_ceil(MAX_POINTS).max(1)).map(line).collect()
}

impl Source for Datadog {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![
            Operation::new::<Search>("logs", "Finds logs in Datadog, newest first."),
            Operation::new::<Count>("count_logs", "Counts the logs that match, however many."),
            Operation::new::<Search>("traces", "Finds the spans of traces, newest first."),
            Operation::new::<Metrics>("metrics", "Shows how a Datadog metric has moved."),
        ])
    }

    fn named_in(&self, request: &str) -> Vec<(&'static str, Value)> {
        let wanted = |url: Url| match after(&url, "trace") {
            // Datadog keeps spans for 15 days.
            Some(id) => {
                Some(("traces", json!({ "query": format!("trace_id:{id}"), "from": "now-15d" })))
            }
            None if url.path().starts_with("/logs") => {
                let [from, to] = ["from_ts", "to_ts"].map(|name| parameter(&url, name));
                Some((
                    "logs",
                    json!({ "query": parameter(&url, "query")?, "from": from, "to": to }),
                ))
            }
            None => None,
        };
        links(request).filter(|url| url.origin() == self.app.origin()).filter_map(wanted).collect()
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page> {
        match operation {
            "count_logs" => self.count(parse(input)?),
            "metrics" => self.metrics(parse(input)?),
            events => self.events(events == "logs", parse(input)?),
        }
    }

    /// Datadog's own `validate` tries only one of the two keys.
    fn test(&self) -> Result<String> {
        self.search(["logs", "events", "search"], &json!({ "page": { "limit": 1 } }))?;
        Ok("Both keys work, and logs can be searched".into())
    }
}
