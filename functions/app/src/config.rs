//! The operator's settings, read from variables of the same names on every host.

use anyhow::{Context, Result};
use http::Uri;

use crate::access::hash;

const DEFAULT_LEASE_SECONDS: u32 = 30;

pub struct Config {
    pub(crate) admin_token_hash: Option<String>,
    /// A scheme and an authority, in lower case, as a browser writes them in `Origin`.
    pub(crate) public_origin: Option<String>,
    pub(crate) lease_seconds: u32,
}

impl Config {
    pub const VARIABLES: [&str; 3] =
        ["REFLEX_ADMIN_TOKEN", "REFLEX_PUBLIC_URL", "REFLEX_LEASE_SECONDS"];

    /// An empty variable counts as unset.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let [admin_token, public_url, lease_seconds] = Self::VARIABLES.map(|name| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        });
        let public_origin = public_url.map(|url| {
            origin(&url)
                .context("REFLEX_PUBLIC_URL must be like https://reflex.example.com, with no path")
        });
        let lease_seconds = lease_seconds.map(|seconds| {
            let seconds = seconds.parse().ok().filter(|seconds| (1..=3600).contains(seconds));
            seconds.context("REFLEX_LEASE_SECONDS must be a whole number from 1 to 3600")
        });
        Ok(Self {
            admin_token_hash: admin_token.as_deref().map(hash),
            public_origin: public_origin.transpose()?,
            lease_seconds: lease_seconds.transpose()?.unwrap_or(DEFAULT_LEASE_SECONDS),
        })
    }
}

fn origin(url: &str) -> Option<String> {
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
