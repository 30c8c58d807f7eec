//! Calls to Slack's Web API, which reports most failures as a 200 with `ok: false`.

use axum::body::Bytes;
use http::{Request, Response, StatusCode, header};
use reflex_schema::one_line;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Connection;
use super::payload::{Channel, Message};
use crate::outbound::number;
use crate::{App, Error, Result, text};

const MAX_WAIT_SECONDS: i64 = 3600;
const MAX_PAGES: usize = 10;
/// Slack may have done what was asked all the same.
const UNCERTAIN: [&str; 4] =
    ["internal_error", "fatal_error", "request_timeout", "service_unavailable"];

/// The `error` of an answer which says that nothing was done.
pub struct Refusal(pub String);

pub struct Client<'a> {
    pub app: &'a App,
    pub slack: &'a Connection,
    pub token: String,
}

impl Refusal {
    pub fn of(self, method: &str) -> Error {
        let advice = match &*self.0 {
            "invalid_auth" | "not_authed" | "token_revoked" | "account_inactive" => {
                " Connect Slack again, with the app's bot token."
            }
            "not_in_channel" | "channel_not_found" => " Invite Reflex to the channel.",
            "missing_scope" => " Update the app from Reflex's manifest, and reinstall it.",
            _ => "",
        };
        Error::Upstream(format!("Slack answered {} to {method}.{advice}", self.0))
    }
}

impl Client<'_> {
    pub async fn call<T: DeserializeOwned>(&self, method: &str, arguments: &Value) -> Result<T> {
        self.try_call(method, arguments).await?.map_err(|refusal| refusal.of(method))
    }

    pub async fn try_call<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: &Value,
    ) -> Result<std::result::Result<T, Refusal>> {
        read(method, &self.send(method, arguments).await?)
    }

    /// Every method takes a form, and only some take JSON.
    pub async fn send(&self, method: &str, arguments: &Value) -> Result<Response<Vec<u8>>> {
        let fields = arguments.as_object().into_iter().flatten();
        let fields = fields.filter(|(_, value)| !value.is_null()).map(|(name, value)| {
            (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        });
        let form = serde_urlencoded::to_string(fields.collect::<Vec<_>>());
        let request = Request::post(format!("{}/{method}", self.slack.api_url))
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token))
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(form.map_err(anyhow::Error::from)?.into());
        fetch(self.app, request).await
    }

    /// Nothing, if Reflex cannot see it.
    pub async fn channel(&self, id: &str) -> Result<Option<Channel>> {
        #[derive(Deserialize)]
        struct Info {
            channel: Channel,
        }

        match self.try_call("conversations.info", &json!({ "channel": id })).await? {
            Ok(Info { channel }) => Ok(Some(channel)),
            Err(Refusal(code)) if code == "channel_not_found" => Ok(None),
            Err(refusal) => Err(refusal.of("conversations.info")),
        }
    }

    /// What people call this user. A name is only a help, so no failure is an error.
    pub async fn name_of(&self, user: &str) -> Option<String> {
        let info: Value = self.call("users.info", &json!({ "user": user })).await.ok()?;
        let names = [&info["user"]["profile"]["display_name"], &info["user"]["real_name"]];
        let name = names.into_iter().filter_map(Value::as_str).find(|name| !name.is_empty())?;
        Some(text::shorten(&one_line(name), 80))
    }

    /// Those of the public and private channels that Reflex is in.
    pub async fn channels(&self) -> Result<Vec<Channel>> {
        let types = json!({ "types": "public_channel,private_channel", "exclude_archived": true });
        let method = "users.conversations";
        let pages = self.pages(method, types).await?.map_err(|refusal| refusal.of(method))?;
        Ok(pages.into_iter().flat_map(|page| page.channels).collect())
    }

    /// Those of a thread, oldest first, or else the channel's own. `oldest` is in seconds.
    pub async fn messages(
        &self,
        channel: &str,
        thread: Option<&str>,
        oldest: Option<i64>,
    ) -> Result<std::result::Result<Vec<Message>, Refusal>> {
        let method =
            if thread.is_some() { "conversations.replies" } else { "conversations.history" };
        let arguments = json!({ "channel": channel, "ts": thread, "oldest": oldest });
        let pages = self.pages(method, arguments).await?;
        Ok(pages.map(|pages| pages.into_iter().flat_map(|page| page.messages).collect()))
    }

    async fn pages(
        &self,
        method: &str,
        mut arguments: Value,
    ) -> Result<std::result::Result<Vec<Page>, Refusal>> {
        let mut pages = Vec::new();
        arguments["limit"] = 200.into();
        while pages.len() < MAX_PAGES && arguments["cursor"] != "" {
            let page: Page = match self.try_call(method, &arguments).await? {
                Ok(page) => page,
                Err(refusal) => return Ok(Err(refusal)),
            };
            arguments["cursor"] =
                page.response_metadata["next_cursor"].as_str().unwrap_or_default().into();
            pages.push(page);
        }
        Ok(Ok(pages))
    }

    /// A file that someone has attached. Nothing, if Slack does not hand it over.
    pub async fn download(&self, url: &str) -> Result<Option<Vec<u8>>> {
        if !self.slack.serves(url) {
            return Ok(None);
        }
        let request = Request::get(url)
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token))
            .body(Bytes::new());
        let response = fetch(self.app, request).await?;
        Ok(response.status().is_success().then(|| response.into_body()))
    }

    /// Answers a slash command, which works even where Reflex is not a member.
    pub async fn respond(&self, url: &str, message: &Value) -> Result<()> {
        if self.slack.serves(url) {
            let request = Request::post(url).header(header::CONTENT_TYPE, "application/json");
            // Any other answer means that the address has expired, and always will have.
            fetch(self.app, request.body(message.to_string().into())).await?;
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    messages: Vec<Message>,
    channels: Vec<Channel>,
    response_metadata: Value,
}

async fn fetch(app: &App, request: http::Result<Request<Bytes>>) -> Result<Response<Vec<u8>>> {
    let response = app.fetch(request.map_err(anyhow::Error::from)?).await?;
    match response.status() {
        StatusCode::TOO_MANY_REQUESTS => Err(limited(number(response.headers(), "retry-after"))),
        status if status.is_server_error() => {
            Err(Error::Upstream(format!("Slack answered {status}.")))
        }
        _ => Ok(response),
    }
}

fn limited(seconds: Option<i64>) -> Error {
    let retry_seconds = seconds.unwrap_or(30).clamp(1, MAX_WAIT_SECONDS);
    Error::RateLimited { message: "Slack is limiting Reflex's requests.".into(), retry_seconds }
}

pub fn read<T: DeserializeOwned>(
    method: &str,
    response: &Response<Vec<u8>>,
) -> Result<std::result::Result<T, Refusal>> {
    #[derive(Deserialize)]
    struct Verdict {
        ok: bool,
        #[serde(default)]
        error: String,
    }

    let unknown = |_| {
        let status = response.status();
        Error::Upstream(format!("The {status} for {method} is not what Slack's API sends."))
    };
    let Verdict { ok, error } = serde_json::from_slice(response.body()).map_err(unknown)?;
    let refusal = Refusal(text::shorten(&error, 100));
    match &*error {
        _ if ok => serde_json::from_slice(response.body()).map(Ok).map_err(unknown),
        "ratelimited" | "rate_limited" => Err(limited(None)),
        code if UNCERTAIN.contains(&code) => Err(refusal.of(method)),
        _ => Ok(Err(refusal)),
    }
}
