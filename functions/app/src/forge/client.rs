//! Calls to a forge's API: its headers, its pages, its errors and its rate limit.

use http::{Method, Request, Response, StatusCode, header};
use reflex_schema::ForgeKind;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::app_auth;
use super::connection::Connection;
use crate::db::sql;
use crate::outbound::number;
use crate::{App, Error, Result, text};

pub const GITHUB_API_VERSION: &str = "2022-11-28";
const MAX_PAUSE_SECONDS: i64 = 3600;

pub struct Client<'a> {
    pub app: &'a App,
    pub forge: &'a Connection,
    /// Empty for a call that needs none.
    pub token: String,
}

/// One repository on a forge, with a token for it.
pub struct Remote<'a> {
    pub client: Client<'a>,
    /// `owner/name`.
    pub path: &'a str,
}

impl Remote<'_> {
    pub fn kind(&self) -> ForgeKind {
        self.client.forge.kind
    }

    /// The API's path of something in this repository.
    pub fn at(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.path)
    }
}

impl Client<'_> {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, None).await
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T> {
        self.read(path, &self.send(method, path, body).await?)
    }

    /// As [`Self::call`], with nothing for a 404.
    pub async fn find<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Option<T>> {
        let response = self.send(method, path, body).await?;
        (response.status() != StatusCode::NOT_FOUND).then(|| self.read(path, &response)).transpose()
    }

    /// At most `most` pages of a list. `path` has a query.
    pub async fn pages<T: DeserializeOwned>(&self, path: &str, most: usize) -> Result<Vec<T>> {
        let (mut pages, mut next) = (Vec::new(), Some(path.to_owned()));
        let (route, _) = path.split_once('?').expect("a list's path has a query");
        while let Some(path) = next.take().filter(|_| pages.len() < most) {
            let response = self.send(Method::GET, &path, None).await?;
            pages.push(self.read(&path, &response)?);
            // Only the link's query is taken, so that the token stays with this forge.
            next = next_query(&response).map(|query| format!("{route}?{query}"));
        }
        Ok(pages)
    }

    /// Any answer but a rate limit. `path` is under the API's address.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Response<Vec<u8>>> {
        let Self { app, forge, token } = self;
        if forge.paused_until > app.now() {
            return Err(self.limited((forge.paused_until - app.now()) / 1000 + 1));
        }
        let api = match path {
            "/graphql" => forge.api_url.trim_end_matches("/v3"),
            _ => &forge.api_url,
        };
        let mut request = Request::builder().method(method).uri(format!("{api}{path}"));
        request = match forge.kind {
            ForgeKind::Github => request
                .header(header::ACCEPT, "application/vnd.github+json")
                .header("x-github-api-version", GITHUB_API_VERSION),
            ForgeKind::Gitea => request.header(header::ACCEPT, "application/json"),
        };
        if !token.is_empty() {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        if body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into());
        let response = app.fetch(request.map_err(anyhow::Error::from)?).await?;

        if let Some(seconds) = wait_asked_for(&response, app.now() / 1000) {
            let pause = "UPDATE forges SET paused_until = ?3 WHERE workspace_id = ?1 AND kind = ?2";
            let until = app.now() + seconds * 1000;
            app.batch(vec![sql!(pause, forge.workspace, forge.kind, until)]).await?;
            return Err(self.limited(seconds));
        }
        if response.status() == StatusCode::UNAUTHORIZED && forge.app_id.is_some() {
            app.batch(vec![app_auth::forget_tokens(forge)]).await?;
        }
        Ok(response)
    }

    fn limited(&self, retry_seconds: i64) -> Error {
        let message = format!("{} is limiting Reflex's requests.", self.forge.kind.title());
        Error::RateLimited { message, retry_seconds }
    }

    pub fn read<T: DeserializeOwned>(&self, path: &str, response: &Response<Vec<u8>>) -> Result<T> {
        let (forge, status) = (self.forge.kind.title(), response.status());
        let path = path.split('?').next().unwrap_or_default();
        let fault = if status.is_success() {
            match serde_json::from_slice(response.body()) {
                Ok(value) => return Ok(value),
                Err(_) => "That is not what its API sends. Check the forge's address.".to_owned(),
            }
        } else if status.is_redirection() {
            "If the repository has moved, change its source.".to_owned()
        } else {
            complaint(response)
        };
        Err(Error::Upstream(format!("{forge} answered {status} to {path}. {fault}")))
    }
}

fn complaint(response: &Response<Vec<u8>>) -> String {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Complaint {
        message: String,
        errors: Value,
    }

    let Complaint { message, errors } = serde_json::from_slice(response.body()).unwrap_or_default();
    let detail = errors[0]["message"].as_str().unwrap_or_default();
    text::shorten(format!("{message} {detail}").trim(), 300)
}

fn wait_asked_for(response: &Response<Vec<u8>>, now_seconds: i64) -> Option<i64> {
    let (status, headers) = (response.status(), response.headers());
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let is_spent = number(headers, "x-ratelimit-remaining") == Some(0);
    let reset = number(headers, "x-ratelimit-reset").filter(|_| is_spent);
    let is_limit = status != StatusCode::FORBIDDEN || complaint(response).contains("rate limit");
    let seconds = number(headers, "retry-after")
        .or(reset.map(|reset| reset.saturating_sub(now_seconds)))
        .or(is_limit.then_some(60))?;
    Some(seconds.clamp(1, MAX_PAUSE_SECONDS))
}

fn next_query(response: &Response<Vec<u8>>) -> Option<&str> {
    let links = response.headers().get(header::LINK)?.to_str().ok()?;
    let next = links.split('<').find(|link| link.contains(r#"rel="next""#))?;
    Some(next.split_once('>')?.0.split_once('?')?.1)
}
