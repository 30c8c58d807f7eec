//! Jira Cloud: tickets and their comments.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{adf, atlassian};
use crate::context::api::{Api, link, refuse};
use crate::context::settings::Variables;
use crate::context::source::{Item, Operation, Page, Source, cursor, each, fields, parse, text};

const PAGE: usize = 25;
const MAX_PAGES: usize = 40;
static KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b([A-Z][A-Z0-9_]+)-[1-9][0-9]*\b").expect("it is valid"));
static ORDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)\border\s+by\s[^"']*$"#).expect("it is valid"));
/// What looks like a key and is a standard's name.
const STANDARDS: &[&str] =
    &["AES", "CVE", "CWE", "GPT", "HTTP", "IEEE", "ISO", "PEP", "RFC", "SHA", "TLS", "UTC", "UTF"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::context) struct Settings {
    url: String,
    api_url: Option<String>,
    email: String,
    token_variable: Option<String>,
    #[serde(default)]
    projects: Vec<String>,
    file_bugs_in: Option<BugProjects>,
    bug_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`file_bugs_in` is a project's key, or a table of them by repository"
)]
enum BugProjects {
    One(String),
    ByRepository(BTreeMap<String, String>),
}

pub struct Jira {
    pub api: Api,
    /// The keys of the projects that may be read. If there are none, all may.
    pub projects: Vec<String>,
    site: Url,
    file_bugs_in: Option<BugProjects>,
    /// The issue type of the bugs that QA files.
    pub bug_type: String,
}

#[derive(Clone, Debug)]
pub struct Ticket {
    pub key: String,
    pub summary: String,
    pub status: String,
    pub labels: Vec<String>,
    pub description: String,
    pub url: String,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    /// Such as `SHOP-123`.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Such as `text ~ "refund" AND created >= -30d ORDER BY updated DESC`.
    jql: String,
    cursor: Option<String>,
}

/// Whether `filter` cannot close a bracket that is put around it, and so reach other projects.
fn stays_in_brackets(filter: &str) -> bool {
    let (mut depth, mut quote, mut chars) = (0_usize, None, filter.chars());
    while let Some(char) = chars.next() {
        match (char, quote) {
            ('\\', Some(_)) => drop(chars.next()),
            ('"' | '\'', None) => quote = Some(char),
            (_, Some(opening)) => quote = Some(opening).filter(|_| char != opening),
            ('(', None) => depth += 1,
            (')', None) if depth > 0 => depth -= 1,
            (')' | '\\', None) => return false,
            _ => {}
        }
    }
    depth == 0 && quote.is_none()
}

impl Jira {
    pub(in crate::context) fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let Settings { url, api_url, email, token_variable, projects, file_bugs_in, bug_type } =
            settings;
        let (site, api) =
            atlassian::connect((&url, api_url.as_deref()), &email, &token_variable, variables)?;
        Ok(Self {
            api,
            site,
            file_bugs_in,
            bug_type: bug_type.unwrap_or_else(|| "Bug".to_owned()),
            projects: projects.iter().map(|it| it.trim().to_uppercase()).collect(),
        })
    }

    /// Up to `most` of the tickets that match.
    pub fn search(&self, jql: &str, most: usize) -> Result<Vec<Ticket>> {
        let (mut tickets, mut next) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let (page, cursor) = self.page(jql, next.as_deref(), most.min(100))?;
            tickets.extend(page);
            next = cursor;
            if next.is_none() || tickets.len() >= most {
                break;
            }
        }
        tickets.truncate(most);
        Ok(tickets)
    }

    /// The key of the project in which QA files this repository's bugs, if there is one.
    pub fn bug_project(&self, repository: &str) -> Option<Result<String>> {
        let key = match self.file_bugs_in.as_ref()? {
            BugProjects::One(key) => key,
            BugProjects::ByRepository(keys) => keys.get(repository)?,
        };
        let key = key.trim().to_uppercase();
        Some(match self.may_read(&format!("{key}-1")) {
            true => Ok(key),
            false => Err(anyhow::anyhow!(
                "Add {key} to Jira's `projects`, so that its issues can be read"
            )),
        })
    }

    pub fn link(&self, key: &str) -> Url {
        link(&self.site, &["browse", key], &[])
    }

    fn may_read(&self, key: &str) -> bool {
        let project = key.rsplit_once('-').map_or("", |(project, _)| project);
        self.projects.is_empty() || self.projects.iter().any(|allowed| allowed == project)
    }

    fn page(
        &self,
        jql: &str,
        next: Option<&str>,
        size: usize,
    ) -> Result<(Vec<Ticket>, Option<String>)> {
        let (filter, order) = jql.split_at(ORDER.find(jql).map_or(jql.len(), |it| it.start()));
        let ours = atlassian::among("project", &self.projects);
        let jql = match filter.trim() {
            _ if self.projects.is_empty() => jql.to_owned(),
            "" => format!("{ours} {order}"),
            filter if !stays_in_brackets(filter) => {
                return refuse("The query's brackets or quotes do not pair up.");
            }
            filter => format!("{ours} AND ({filter}) {order}"),
        };
        let query = [
            ("jql", jql.trim()),
            ("fields", "summary,status,labels,description"),
            ("maxResults", &size.to_string()),
            ("nextPageToken", next.unwrap_or_default()),
        ];
        let found = self.api.get(&["rest", "api", "3", "search", "jql"], &query)?;
        // The search index can lag behind a ticket that was moved.
        let tickets = each(&found["issues"]).map(|issue| self.ticket(issue));
        Ok((tickets.filter(|it| self.may_read(&it.key)).collect(), cursor(&found["nextPageToken"])))
    }

    fn ticket(&self, issue: &Value) -> Ticket {
        let (key, fields) = (text(&issue["key"]), &issue["fields"]);
        Ticket {
            url: self.link(&key).into(),
            key,
            summary: text(&fields["summary"]),
            status: text(&fields["status"]["name"]),
            labels: each(&fields["labels"]).map(text).collect(),
            description: adf::to_text(&fields["description"]),
        }
    }

    fn item(&self, ticket: &Ticket, text: String) -> Item {
        let title = format!("{}: {}", ticket.key, ticket.summary);
        Item { title, url: Some(self.link(&ticket.key)), text }
    }

    fn read(&self, key: &str) -> Result<Item> {
        let key = key.trim().to_uppercase();
        if KEY.find(&key).is_none_or(|found| found.len() < key.len()) {
            return refuse("That is not a ticket's key.");
        }
        let elsewhere = format!("Only these projects may be read: {}.", self.projects.join(", "));
        if !self.may_read(&key) {
            return refuse(elsewhere);
        }
        let issue = self.api.get(&["rest", "api", "3", "issue", &key], &[("expand", "names")])?;
        let ticket = self.ticket(&issue);
        // A ticket that was moved still answers to its old key.
        if !self.may_read(&ticket.key) {
            return refuse(elsewhere);
        }
        Ok(self.item(&ticket, self.whole(&ticket, &issue)?))
    }

    fn whole(&self, ticket: &Ticket, issue: &Value) -> Result<String> {
        let all = &issue["fields"];
        let linked =
            each(&all["issuelinks"]).flat_map(|it| [&it["inwardIssue"], &it["outwardIssue"]]);
        let related = linked.chain(each(&all["subtasks"])).chain([&all["parent"]]);
        let related =
            related.map(|it| text(&it["key"])).filter(|it| !it.is_empty() && self.may_read(it));
        let mut whole = fields([
            ("Type", text(&all["issuetype"]["name"])),
            ("Status", ticket.status.clone()),
            ("Priority", text(&all["priority"]["name"])),
            ("Created", text(&all["created"])),
            ("Labels", ticket.labels.join(", ")),
            ("Related", related.collect::<Vec<_>>().join(", ")),
        ]);
        write!(whole, "\n{}\n", ticket.description)?;
        // Teams keep acceptance criteria and steps to reproduce in fields of their own.
        for (id, value) in all.as_object().into_iter().flatten() {
            if id != "description" && value["type"] == "doc" {
                let name = issue["names"][id].as_str().unwrap_or(id);
                write!(whole, "\n## {name}\n{}\n", adf::to_text(value))?;
            }
        }
        let comments = each(&all["comment"]["comments"]);
        let unsent =
            all["comment"]["total"].as_u64().unwrap_or(0).saturating_sub(comments.len() as u64);
        for comment in comments {
            let [author, time] = [&comment["author"]["displayName"], &comment["created"]].map(text);
            write!(
                whole,
                "\n## Comment by {author}, {time}\n{}\n",
                adf::to_text(&comment["body"])
            )?;
        }
        if unsent > 0 {
            write!(whole, "\n[Jira left out {unsent} more comments.]")?;
        }
        Ok(whole)
    }
}

impl Source for Jira {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![
            Operation::new::<Read>("ticket", "Reads a Jira ticket, with its comments."),
            Operation::new::<Search>("search", "Finds Jira tickets by a JQL query."),
        ])
    }

    fn named_in(&self, request: &str) -> Vec<(&'static str, Value)> {
        let keys = KEY.captures_iter(request).filter(|found| match self.projects.is_empty() {
            true => !STANDARDS.contains(&&found[1]),
            false => self.may_read(&found[0]),
        });
        keys.map(|found| ("ticket", json!({ "key": &found[0] }))).collect()
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page> {
        if operation == "ticket" {
            return Ok(self.read(&parse::<Read>(input)?.key)?.into());
        }
        let Search { jql, cursor } = parse(input)?;
        let (tickets, next) = self.page(&jql, cursor.as_deref(), PAGE)?;
        let item =
            |it: &Ticket| self.item(it, format!("Status: {}\n{}", it.status, it.description));
        Ok(Page { items: tickets.iter().map(item).collect(), next, ..Page::default() })
    }

    /// A search would not do: with bad credentials, Jira finds nothing and says that all is well.
    fn test(&self) -> Result<String> {
        let name = text(&self.api.get(&["rest", "api", "3", "myself"], &[])?["displayName"]);
        ensure!(!name.is_empty(), "it does not answer as Jira does. Check its address");
        Ok(format!("Signed in as {name}"))
    }
}
