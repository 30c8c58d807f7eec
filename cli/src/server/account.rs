//! The server that this person has logged in to, and calls to it.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use reflex_schema::ApiError;
use reqwest::blocking::{ClientBuilder, Response};
use reqwest::{Method, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Account {
    /// A scheme and an authority.
    pub server: String,
    token: String,
    /// Whether checks in this person's clones report their catches unasked.
    #[serde(default)]
    pub report_catches: bool,
}

impl Account {
    /// `server` may be the address of any of its pages.
    pub fn new(server: &str, token: &str) -> Result<Self> {
        Ok(Self { server: origin(server)?, token: token.trim().to_owned(), report_catches: false })
    }

    /// What `reflex login` saved, unless REFLEX_SERVER and REFLEX_TOKEN say otherwise.
    pub fn load() -> Result<Self> {
        let server = variable("REFLEX_SERVER").map(|server| origin(&server)).transpose()?;
        let token = variable("REFLEX_TOKEN");
        if let (Some(server), Some(token)) = (&server, &token) {
            return Self::new(server, token);
        }
        let saved = Self::saved()?.context(
            "you are not logged in. Run `reflex login URL`, or set REFLEX_SERVER and REFLEX_TOKEN",
        )?;
        match server {
            // A token goes only to the server that issued it.
            Some(server) if server != saved.server => bail!(
                "you are logged in to {}, but REFLEX_SERVER is {server}. Set REFLEX_TOKEN too",
                saved.server
            ),
            _ => Ok(Self { token: token.unwrap_or(saved.token), ..saved }),
        }
    }

    pub fn saved() -> Result<Option<Self>> {
        let file = file()?;
        let advice = || format!("cannot read {}. Run `reflex login` again", file.display());
        match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => {
                let text = read.with_context(advice)?;
                // The parser's own message could quote the token.
                let account = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok();
                account.map(Some).with_context(advice)
            }
        }
    }

    /// Only its owner can read the file, from its first byte on.
    pub fn save(&self) -> Result<PathBuf> {
        let file = file()?;
        let folder = file.parent().expect("the file is in a folder");
        let write = || -> Result<()> {
            fs::create_dir_all(folder)?;
            let json = serde_json::to_string_pretty(self)? + "\n";
            Ok(reflex_files::replace(&file, json.as_bytes())?)
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file)
    }

    /// Says whether there was one to forget.
    pub fn forget() -> Result<bool> {
        let file = file()?;
        match fs::remove_file(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => {
                removed.map(|()| true).with_context(|| format!("cannot remove {}", file.display()))
            }
        }
    }

    /// `path` is under `/api/v1/`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(self.call(Method::GET, path, None::<&()>)?)
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.read(self.call(method, path, Some(body))?)
    }

    fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        response.json().with_context(|| format!("{} does not answer as Reflex does", self.server))
    }

    pub fn post(&self, path: &str, body: &impl Serialize) -> Result<()> {
        self.call(Method::POST, path, Some(body)).map(drop)
    }

    fn call(&self, method: Method, path: &str, body: Option<&impl Serialize>) -> Result<Response> {
        let url = Url::parse(&format!("{}/api/v1/{path}", self.server))?;
        let client =
            ClientBuilder::from(reflex_agent::http_client(&url)).timeout(TIMEOUT).build()?;
        let mut request = client.request(method, url).bearer_auth(&self.token);
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = request.send().with_context(|| format!("cannot reach {}", self.server))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let cause = response.json().map_or(status.to_string(), |error: ApiError| error.message);
        bail!("{} answered: {}", self.server, crate::terminal::plain(&cause))
    }
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn origin(address: &str) -> Result<String> {
    let url =
        Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("give the server's whole address, like https://reflex.example.com")?;
    Ok(url.origin().ascii_serialization())
}

fn file() -> Result<PathBuf> {
    let folder = reflex_files::config_folder();
    Ok(folder.context("there is no home folder. Set XDG_CONFIG_HOME")?.join("account.json"))
}
