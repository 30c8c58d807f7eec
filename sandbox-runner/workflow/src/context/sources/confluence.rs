//! Confluence Cloud: pages.

use anyhow::{Result, ensure};
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::adf;
use super::atlassian::{self, among, quoted};
use crate::context::api::{Api, refuse};
use crate::context::settings::Variables;
use crate::context::source::{
    Item, Operation, Page, Source, after, each, fields, links, parameter, parse, text,
};

const PAGE: &str = "15";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    url: String,
    api_url: Option<String>,
    email: String,
    token_variable: Option<String>,
    #[serde(default)]
    spaces: Vec<String>,
}

pub struct Confluence {
    api: Api,
    site: Url,
    /// The keys of the spaces that may be read. If there are none, all may.
    spaces: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    /// The page's number, as a search or a link gives it.
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    words: String,
    cursor: Option<String>,
}

impl Confluence {
    pub fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let Settings { url, api_url, email, token_variable, spaces } = settings;
        let (site, api) =
            atlassian::connect((&url, api_url.as_deref()), &email, &token_variable, variables)?;
        Ok(Self { api, site, spaces: spaces.iter().map(|it| it.trim().to_owned()).collect() })
    }

    /// Confluence gives links from its own root.
    fn link(&self, path: &Value) -> Option<Url> {
        self.site.join(&format!("/wiki{}", path.as_str()?)).ok()
    }

    fn may_read(&self, url: Option<&Url>) -> bool {
        let space = url.and_then(|url| after(url, "spaces")).unwrap_or_default();
        self.spaces.is_empty() || self.spaces.iter().any(|it| it.eq_ignore_ascii_case(space))
    }

    fn read(&self, id: &str) -> Result<Item> {
        if id.parse::<u64>().is_err() {
            return refuse("A page's id is a number.");
        }
        let format = [("body-format", "atlas_doc_format")];
        let page = self.api.get(&["wiki", "api", "v2", "pages", id], &format)?;
        let url = self.link(&page["_links"]["webui"]);
        if !self.may_read(url.as_ref()) {
            return refuse(format!("Only these spaces may be read: {}.", self.spaces.join(", ")));
        }
        let body = match page["body"]["atlas_doc_format"]["value"].as_str() {
            Some(json) if !json.is_empty() => adf::to_text(&serde_json::from_str(json)?),
            _ => String::new(),
        };
        let about = fields([("Updated", text(&page["version"]["createdAt"]))]);
        Ok(Item { title: text(&page["title"]), url, text: format!("{about}\n{body}") })
    }

    fn search(&self, Search { words, cursor }: Search) -> Result<Page> {
        let mut cql = format!("type = page AND text ~ {}", quoted(&words));
        if !self.spaces.is_empty() {
            cql += &format!(" AND {}", among("space", &self.spaces));
        }
        let query = [("cql", &*cql), ("limit", PAGE), ("cursor", &cursor.unwrap_or_default())];
        let found = self.api.get(&["wiki", "rest", "api", "search"], &query)?;
        let item = |result: &Value| {
            let excerpt =
                text(&result["excerpt"]).replace("@@@hl@@@", "").replace("@@@endhl@@@", "");
            let about = [("Id", &result["content"]["id"]), ("Updated", &result["lastModified"])];
            Item {
                title: text(&result["content"]["title"]),
                url: self.link(&result["url"]),
                text: fields(about.map(|(name, value)| (name, text(value)))) + &excerpt,
            }
        };
        let next = self.link(&found["_links"]["next"]).and_then(|next| parameter(&next, "cursor"));
        // The cursor comes from the model, so what comes back is checked too.
        let items = each(&found["results"]).map(item).filter(|it| self.may_read(it.url.as_ref()));
        Ok(Page { items: items.collect(), next, ..Page::default() })
    }
}

impl Source for Confluence {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![
            Operation::new::<Read>("page", "Reads a Confluence page."),
            Operation::new::<Search>("search", "Finds Confluence pages that hold these words."),
        ])
    }

    fn named_in(&self, request: &str) -> Vec<(&'static str, Value)> {
        let ours = links(request).filter(|url| url.origin() == self.site.origin());
        let ids = ours.filter_map(|url| {
            let rest = url.path_segments()?.skip_while(|part| *part != "pages");
            let id = rest.map(str::to_owned).find(|part| part.parse::<u64>().is_ok());
            id.or_else(|| parameter(&url, "pageId"))
        });
        ids.map(|id| ("page", json!({ "id": id }))).collect()
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page> {
        match operation {
            "page" => Ok(self.read(parse::<Read>(input)?.id.trim())?.into()),
            _ => self.search(parse(input)?),
        }
    }

    fn test(&self) -> Result<String> {
        let user = self.api.get(&["wiki", "rest", "api", "user", "current"], &[])?;
        ensure!(user["type"] != "anonymous", "it did not accept the credentials. Renew them");
        Ok(format!("Signed in as {}", text(&user["displayName"])))
    }
}
