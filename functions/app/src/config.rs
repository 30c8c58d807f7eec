//! The operator's settings, read from variables of the same names on every host.

use anyhow::{Context, Result, ensure};
use http::Uri;
use reflex_schema::GatewayKey;
use sha2::{Digest, Sha256};

use crate::access::hash;
use crate::previews::Gateway;

const DEFAULT_LEASE_SECONDS: u32 = 30;
const DEFAULT_REQUESTS_PER_MINUTE: u32 = 3000;
const DEMO_REQUESTS_PER_MINUTE: u32 = 600;
const MIN_DEMO_TOKEN: usize = 32;
const MIN_SECRET_KEY: usize = 32;

pub struct Config {
    pub(crate) admin_token_hash: Option<String>,
    /// Present on the public demo, and only there.
    pub(crate) demo_token_hash: Option<String>,
    /// A scheme and an authority, in lower case, as a browser writes them in `Origin`.
    pub(crate) public_origin: Option<String>,
    /// Encrypts stored credentials.
    pub(crate) secret_key: Option<[u8; 32]>,
    pub(crate) github_webhook_secret: Option<String>,
    pub(crate) slack_signing_secret: Option<String>,
    pub(crate) gateway: Gateway,
    pub(crate) lease_seconds: u32,
    pub(crate) requests_per_minute: u32,
}

impl Config {
    /// Setting it makes the server a public demo.
    pub const DEMO_RUNNER_TOKEN: &str = "REFLEX_DEMO_RUNNER_TOKEN";

    pub const VARIABLES: [&str; 10] = [
        "REFLEX_ADMIN_TOKEN",
        Self::DEMO_RUNNER_TOKEN,
        "REFLEX_PUBLIC_URL",
        "REFLEX_LEASE_SECONDS",
        "REFLEX_REQUESTS_PER_MINUTE",
        "REFLEX_SECRET_KEY",
        "REFLEX_GITHUB_WEBHOOK_SECRET",
        "REFLEX_SLACK_SIGNING_SECRET",
        "REFLEX_PREVIEW_URL",
        GatewayKey::VARIABLE,
    ];

    /// An empty variable counts as unset.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let [
            admin_token,
            demo_token,
            public_url,
            lease_seconds,
            rate,
            secret_key,
            github,
            slack,
            preview_url,
            gateway_secret,
        ] = Self::VARIABLES.map(|name| {
            let value = variable(name).map(|value| value.trim().to_owned());
            value.filter(|value| !value.is_empty())
        });
        ensure!(
            demo_token.as_ref().is_none_or(|token| token.len() >= MIN_DEMO_TOKEN),
            "REFLEX_DEMO_RUNNER_TOKEN is too short; make it with `openssl rand -hex 32`"
        );
        ensure!(
            secret_key.as_ref().is_none_or(|key| key.len() >= MIN_SECRET_KEY),
            "REFLEX_SECRET_KEY is too short; make it with `openssl rand -hex 32`"
        );
        let public_origin = public_url.map(|url| {
            origin(&url)
                .context("REFLEX_PUBLIC_URL must be like https://reflex.example.com, with no path")
        });
        let default_rate = if demo_token.is_some() {
            DEMO_REQUESTS_PER_MINUTE
        } else {
            DEFAULT_REQUESTS_PER_MINUTE
        };
        Ok(Self {
            admin_token_hash: admin_token.as_deref().map(hash),
            demo_token_hash: demo_token.as_deref().map(hash),
            public_origin: public_origin.transpose()?,
            secret_key: secret_key.map(|key| Sha256::digest(key).into()),
            github_webhook_secret: github,
            slack_signing_secret: slack,
            // The public demo serves no previews.
            gateway: Gateway::read(preview_url, gateway_secret.filter(|_| demo_token.is_none()))?,
            lease_seconds: number("REFLEX_LEASE_SECONDS", lease_seconds, 3600)?
                .unwrap_or(DEFAULT_LEASE_SECONDS),
            requests_per_minute: number("REFLEX_REQUESTS_PER_MINUTE", rate, 100_000_000)?
                .unwrap_or(default_rate),
        })
    }

    /// Whether the host should embed a gateway, since the operator runs none.
    pub fn lacks_gateway(&self) -> bool {
        self.gateway.key.is_none() && !self.is_demo()
    }

    pub fn embed_gateway(&mut self, key: GatewayKey) {
        self.gateway.embed(key);
    }

    pub fn is_demo(&self) -> bool {
        self.demo_token_hash.is_some()
    }
}

fn number(name: &str, value: Option<String>, most: u32) -> Result<Option<u32>> {
    let parse = |value: String| {
        let number = value.parse().ok().filter(|number| (1..=most).contains(number));
        number.with_context(|| format!("{name} must be a whole number from 1 to {most}"))
    };
    value.map(parse).transpose()
}

pub(crate) fn origin(url: &str) -> Option<String> {
    let url: Uri = url.to_lowercase().parse().ok()?;
    let (scheme, authority) = (url.scheme_str()?, url.authority()?.as_str());
    let default_port = match scheme {
        "http" => ":80",
        "https" => ":443",
        _ => return None,
    };
    let authority = authority.strip_suffix(default_port).unwrap_or(authority);
    (url.path_and_query()? == "/" && !authority.contains('@'))
        .then(|| format!("{scheme}://{authority}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_url_becomes_the_origin_that_browsers_send() {
        for (url, expected) in [
            ("https://Reflex.Example.com/", Some("https://reflex.example.com")),
            ("https://reflex.example.com:443", Some("https://reflex.example.com")),
            ("http://build-box:8080", Some("http://build-box:8080")),
            ("reflex.example.com", None),
            ("https://example.com/reflex", None),
            ("https://me@example.com", None),
            ("ftp://example.com", None),
        ] {
            assert_eq!(origin(url).as_deref(), expected, "{url}");
        }
    }

    #[test]
    fn a_blank_admin_token_admits_nobody() {
        assert_eq!(Config::read(|_| Some(" \n".into())).unwrap().admin_token_hash, None);
    }
}
