//! Amplitude: what one user did, and how often an event happens.

use anyhow::Result;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::time::Window;
use crate::context::api::{Api, address, basic, link, refuse};
use crate::context::settings::Variables;
use crate::context::source::{Item, Operation, Page, Source, each, fields, parse, text};

const PAGE: usize = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default)]
    region: Region,
    api_url: Option<String>,
    /// The name in the address of its pages, for links.
    organization: Option<String>,
    api_key_variable: Option<String>,
    secret_key_variable: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Region {
    #[default]
    Us,
    Eu,
}

pub struct Amplitude {
    api: Api,
    app: Url,
}

#[derive(Deserialize, JsonSchema)]
struct Activity {
    /// A user id, or an Amplitude id.
    user: String,
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Counts {
    /// An event's name.
    event: String,
    #[serde(flatten)]
    window: Window,
}

impl Amplitude {
    pub fn new(settings: Settings, variables: &Variables) -> Result<Self> {
        let key = variables.secret(&settings.api_key_variable, "AMPLITUDE_API_KEY")?;
        let secret = variables.secret(&settings.secret_key_variable, "AMPLITUDE_SECRET_KEY")?;
        let (api, app) = match settings.region {
            Region::Us => ("https://amplitude.com", "https://app.amplitude.com"),
            Region::Eu => ("https://analytics.eu.amplitude.com", "https://app.eu.amplitude.com"),
        };
        let authorization = variables.conceal(basic(&key, &secret));
        let api = settings.api_url.as_deref().unwrap_or(api);
        let home = settings.organization.iter().flat_map(|name| ["analytics", name.as_str()]);
        Ok(Self {
            api: Api::new(api, &[("authorization", &authorization)])?,
            app: link(&address(app)?, &home.collect::<Vec<_>>(), &[]),
        })
    }

    fn activity(&self, Activity { user, cursor }: Activity) -> Result<Page> {
        let user = user.trim();
        let Ok(offset) = cursor.filter(|it| !it.is_empty()).map_or(Ok(0), |it| it.parse::<u32>())
        else {
            return refuse("Give the cursor exactly as it came.");
        };
        let found = self.api.get(&["api", "2", "usersearch"], &[("user", user)])?;
        // The search also matches the start of an id, and that is somebody else.
        let is_exact =
            |it: &&Value| ["user_id", "amplitude_id"].iter().any(|id| text(&it[id]) == user);
        let Some(id) = each(&found["matches"]).find(is_exact).map(|it| text(&it["amplitude_id"]))
        else {
            return Ok(Page::default());
        };
        let query = [("user", &*id), ("offset", &offset.to_string()), ("limit", &PAGE.to_string())];
        let found = self.api.get(&["api", "2", "useractivity"], &query)?;
        let events = each(&found["events"]);
        if events.len() == 0 {
            return Ok(Page::default());
        }
        let next = (events.len() >= PAGE).then(|| (offset as usize + events.len()).to_string());
        // Addresses, places and the user's own properties say nothing about a bug.
        let line = |event: &Value| {
            let names = [
                "event_time",
                "event_type",
                "platform",
                "os_name",
                "version_name",
                "event_properties",
            ];
            let values = names.map(|name| text(&event[name]));
            values
                .into_iter()
                .filter(|it| !matches!(&**it, "" | "{}"))
                .collect::<Vec<_>>()
                .join(" ")
                + "\n"
        };
        let title = format!("Activity of {user}, newest first");
        Ok(Page { next, ..self.item(title, events.map(line).collect()).into() })
    }

    fn counts(&self, Counts { event, window }: Counts) -> Result<Page> {
        let (from, to) = window.bounds()?;
        let [start, end] = [from, to].map(|time| time.strftime("%Y%m%d").to_string());
        let wanted = json!({ "event_type": event }).to_string();
        let query = [("e", &*wanted), ("start", &start), ("end", &end), ("m", "totals")];
        let data = &self.api.get(&["api", "2", "events", "segmentation"], &query)?["data"];
        let days = each(&data["xValues"]).zip(each(&data["series"][0]));
        match fields(days.map(|(day, total)| (day.as_str().unwrap_or_default(), text(total)))) {
            none if none.is_empty() => Ok(Page::default()),
            days => {
                let item = self.item(format!("Daily totals of {event}"), days);
                Ok(Page { titles_repeat_input: true, ..item.into() })
            }
        }
    }

    fn item(&self, title: String, text: String) -> Item {
        Item { title, url: Some(self.app.clone()), text }
    }
}

impl Source for Amplitude {
    fn operations(&self) -> Result<Vec<Operation>> {
        Ok(vec![
            Operation::new::<Activity>("user_activity", "Lists what one user did, from Amplitude."),
            Operation::new::<Counts>("event_counts", "Counts an Amplitude event for each day."),
        ])
    }

    fn fetch(&self, operation: &str, input: Value) -> Result<Page> {
        match operation {
            "user_activity" => self.activity(parse(input)?),
            _ => self.counts(parse(input)?),
        }
    }

    fn test(&self) -> Result<String> {
        let found = self.api.get(&["api", "2", "events", "list"], &[])?;
        Ok(format!("The keys work: {}", crate::count(each(&found["data"]).len(), "event type")))
    }
}
