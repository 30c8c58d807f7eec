//! What a page logs and fetches, from the browser's events.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use reflex_agent::one_line;
use reflex_schema::SymptomKind;
use regex::{Captures, Regex};
use serde_json::Value;
use url::{Host, Url};

use super::symptom::Symptom;

/// Of each list, for one step.
const MAX_LINES: usize = 30;
const LINE_CHARS: usize = 300;
const MAX_OPEN_REQUESTS: usize = 5000;
/// How long a page counts as busy with an answer's body. A stream's never ends.
const MAX_BODY_WAIT: Duration = Duration::from_secs(1);
/// The kinds of request that are listed even when they succeed.
const TELLING: [&str; 3] = ["Document", "Fetch", "XHR"];

static PLACE: LazyLock<Regex> = LazyLock::new(|| Regex::new("%[sdifoOc]").expect("it is valid"));

/// What happened during one step.
#[derive(Default)]
pub struct Seen {
    pub console: Vec<String>,
    pub network: Vec<String>,
    pub symptoms: Vec<Symptom>,
    /// Hosts that the page asked for, and that the sandbox keeps from it.
    pub unreachable: BTreeSet<String>,
}

pub struct Recorder {
    origin: String,
    pub frame: Value,
    pub seen: Seen,
    /// Where a new tab was opened.
    pub popup: Option<String>,
    pub is_loading: bool,
    requests: HashMap<String, Request>,
    /// When each request whose body is still coming got its headers.
    bodies: HashMap<String, Instant>,
    last_activity: Instant,
}

struct Request {
    method: String,
    url: Url,
    kind: String,
    sent: Instant,
}

impl Seen {
    pub fn append(&mut self, later: Self) {
        self.console.extend(later.console);
        self.network.extend(later.network);
        self.symptoms.extend(later.symptoms);
        self.unreachable.extend(later.unreachable);
    }

    pub fn notice(&mut self, symptom: Symptom) {
        if self.symptoms.len() < MAX_LINES && self.symptoms.iter().all(|it| it.key != symptom.key) {
            self.symptoms.push(symptom);
        }
    }
}

impl Recorder {
    pub fn new(origin: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            frame: Value::Null,
            seen: Seen::default(),
            popup: None,
            is_loading: false,
            requests: HashMap::new(),
            bodies: HashMap::new(),
            last_activity: Instant::now(),
        }
    }

    /// For how long the page has done nothing. Requests from before `since` are long polls.
    pub fn idle_for(&self, since: Instant) -> Duration {
        let is_busy = self.is_loading
            || self.requests.values().any(|it| it.sent >= since)
            || self.bodies.values().any(|began| began.elapsed() < MAX_BODY_WAIT);
        if is_busy { Duration::ZERO } else { self.last_activity.max(since).elapsed() }
    }

    pub fn hear(&mut self, event: &str, about: &Value) {
        if matches!(event, "Network.loadingFinished" | "Network.loadingFailed") {
            self.bodies.remove(text(&about["requestId"]));
        }
        match event {
            "Page.frameStartedLoading" | "Page.frameStoppedLoading"
                if about["frameId"] == self.frame =>
            {
                self.is_loading = event == "Page.frameStartedLoading";
            }
            "Page.windowOpen" => self.popup = about["url"].as_str().map(str::to_owned),
            "Page.javascriptDialogOpening" => {
                let line =
                    format!("{} (accepted): {}", text(&about["type"]), text(&about["message"]));
                add(&mut self.seen.console, &line);
            }
            "Runtime.consoleAPICalled" => {
                let message = formatted(about["args"].as_array().into_iter().flatten());
                return self.log(text(&about["type"]), &message, &about["stackTrace"]);
            }
            "Runtime.exceptionThrown" => {
                let details = &about["exceptionDetails"];
                let message =
                    format!("{} {}", text(&details["text"]), in_words(&details["exception"]));
                return self.log("error", &message, &details["stackTrace"]);
            }
            "Network.requestWillBeSent" => self.send(about),
            "Network.responseReceived" => {
                let status = about["response"]["status"].as_u64().unwrap_or_default();
                self.end(about, &status.to_string(), status >= 400);
                self.bodies.retain(|_, began| began.elapsed() < MAX_BODY_WAIT);
                self.bodies.insert(text(&about["requestId"]).to_owned(), Instant::now());
            }
            "Network.loadingFailed" if about["canceled"] != true => {
                self.end(about, text(&about["errorText"]), true);
            }
            "Network.loadingFailed" => drop(self.requests.remove(text(&about["requestId"]))),
            "Network.loadingFinished" | "Page.frameRequestedNavigation" => {}
            _ => return,
        }
        self.last_activity = Instant::now();
    }

    fn log(&mut self, level: &str, message: &str, stack: &Value) {
        let message = message.replace(&self.origin, "");
        let first_line = message.lines().next().unwrap_or_default();
        add(&mut self.seen.console, &format!("{level}: {first_line}"));
        if !matches!(level, "error" | "assert") {
            return;
        }
        let frame = &stack["callFrames"][0];
        let place = format!(
            "{}:{}",
            text(&frame["url"]).replace(&self.origin, ""),
            frame["lineNumber"].as_u64().unwrap_or_default() + 1
        );
        let identity = (text(&frame["functionName"]), first_line);
        let detail =
            if frame.is_null() { message.clone() } else { format!("{message}\nFrom {place}") };
        self.seen
            .notice(Symptom::new(SymptomKind::Console, identity, first_line).with_detail(&detail));
    }

    fn send(&mut self, about: &Value) {
        let (request, kind) = (&about["request"], text(&about["type"]).to_owned());
        let Ok(url) = Url::parse(text(&request["url"])) else { return };
        // A worker's script has no loader, and its end is told to the worker alone.
        if !url.scheme().starts_with("http") || about["loaderId"] == "" {
            return;
        }
        let id = text(&about["requestId"]);
        if !is_local(&url) {
            self.requests.remove(id);
            if self.seen.unreachable.len() < MAX_LINES {
                self.seen.unreachable.extend(url.host_str().map(|host| one_line(host, LINE_CHARS)));
            }
        } else if self.requests.len() < MAX_OPEN_REQUESTS {
            let method = text(&request["method"]).to_owned();
            self.requests
                .insert(id.to_owned(), Request { method, url, kind, sent: Instant::now() });
        }
    }

    fn end(&mut self, about: &Value, result: &str, failed: bool) {
        let Some(Request { method, url, kind, .. }) =
            self.requests.remove(text(&about["requestId"]))
        else {
            return;
        };
        // The browser asks for this one whether or not the page does.
        if url.path() == "/favicon.ico" {
            return;
        }
        let line = format!("{method} {} → {result}", url.as_str().trim_start_matches(&self.origin));
        if failed || TELLING.contains(&&*kind) {
            add(&mut self.seen.network, &line);
        }
        if failed {
            let class = format!("{method} {result}");
            self.seen.notice(Symptom::new(SymptomKind::Request, (&class, url.path()), &line));
        }
    }
}

pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn add(lines: &mut Vec<String>, line: &str) {
    match lines.len() {
        ..MAX_LINES => lines.push(one_line(line, LINE_CHARS)),
        MAX_LINES => lines.push("[More was left out]".to_owned()),
        _ => {}
    }
}

/// The arguments of `console.log`, of which the first may have places for the others.
fn formatted<'a>(arguments: impl Iterator<Item = &'a Value>) -> String {
    let mut arguments = arguments.map(in_words);
    let first = arguments.next().unwrap_or_default();
    let filled = PLACE.replace_all(&first, |place: &Captures| match arguments.next() {
        Some(_style) if &place[0] == "%c" => String::new(),
        argument => argument.unwrap_or_else(|| place[0].to_owned()),
    });
    let words: Vec<_> = [filled.into_owned()].into_iter().chain(arguments).collect();
    words.join(" ").trim().to_owned()
}

/// A value of the page's, much as its console would show it.
fn in_words(object: &Value) -> String {
    let fields = object["preview"]["properties"].as_array().filter(|_| object["subtype"].is_null());
    match (&object["value"], fields) {
        (Value::String(string), _) => string.clone(),
        (Value::Null, Some(fields)) => {
            let field = |it: &Value| format!("{}: {}", text(&it["name"]), text(&it["value"]));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        (Value::Null, None) => {
            let names = ["description", "subtype", "type"].map(|name| object[name].as_str());
            names.into_iter().flatten().next().unwrap_or_default().to_owned()
        }
        (other, _) => other.to_string(),
    }
}
