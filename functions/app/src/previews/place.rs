//! Where previews are: under the operator's domain, or else under `localhost`.

use anyhow::{Context, anyhow, ensure};
use http::Uri;
use reflex_schema::{GatewayKey, PREVIEW_ENTRANCE, Pass};

use crate::config::origin;
use crate::web::Site;
use crate::{App, Error, Result};

const BAD_URL: &str = "REFLEX_PREVIEW_URL must be like https://previews.example.net, with no path. \
    Browsers keep a preview's cookie only over HTTPS, or under http://localhost";
const NO_GATEWAY: &str = "This server has no gateway for previews. Its operator can run `reflex \
    gateway`, and set REFLEX_PREVIEW_URL and REFLEX_GATEWAY_SECRET.";
const NO_DOMAIN: &str = "Previews need a domain unless Reflex is opened at localhost. Its \
    operator can set REFLEX_PREVIEW_URL.";

pub struct Gateway {
    /// Without one, there are no previews.
    pub key: Option<GatewayKey>,
    domain: Option<Domain>,
    is_embedded: bool,
}

#[derive(Clone)]
struct Domain {
    scheme: String,
    /// With its port.
    name: String,
}

/// The gateway, as one browser reaches it.
pub struct Place<'a> {
    key: &'a GatewayKey,
    domain: Domain,
}

impl Gateway {
    pub fn read(url: Option<String>, secret: Option<String>) -> anyhow::Result<Self> {
        let domain = url.map(|url| Domain::parse(&url).context(BAD_URL)).transpose()?;
        let key = secret.map(|secret| GatewayKey::new(&secret).map_err(|fault| anyhow!(fault)));
        ensure!(
            key.is_none() || domain.is_some(),
            "REFLEX_GATEWAY_SECRET needs REFLEX_PREVIEW_URL beside it"
        );
        Ok(Self { key: key.transpose()?, domain, is_embedded: false })
    }

    pub fn embed(&mut self, key: GatewayKey) {
        (self.key, self.is_embedded) = (Some(key), true);
    }

    /// A wildcard's record and certificate do not cover the bare domain.
    pub(super) fn tunnel_url(&self) -> Option<String> {
        let domain = self.domain.as_ref().filter(|_| !self.is_embedded)?;
        Some(match domain.is_local() {
            true => format!("{}://{}", domain.scheme, domain.name),
            false => domain.origin("tunnel"),
        })
    }
}

impl Domain {
    fn parse(url: &str) -> Option<Self> {
        let origin = origin(url)?;
        let (scheme, name) = origin.split_once("://")?;
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-.:".contains(c);
        let domain = Self { scheme: scheme.to_owned(), name: name.to_owned() };
        let is_named = name.chars().all(is_name) && name.contains(char::is_alphabetic);
        (is_named && (scheme == "https" || domain.is_local())).then_some(domain)
    }

    /// `localhost` on the port of a site that is on the browser's own machine. Not `[::1]`,
    /// which a content security policy has no way to name.
    fn beside(site: &Site) -> Option<Self> {
        let url: Uri = site.origin().parse().ok()?;
        let port = url.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        matches!(url.host()?, "localhost" | "127.0.0.1")
            .then(|| Self::parse(&format!("{}://localhost{port}", url.scheme_str()?)))?
    }

    fn is_local(&self) -> bool {
        self.name.split(':').next() == Some("localhost")
    }

    fn origin(&self, label: &str) -> String {
        format!("{}://{label}.{}", self.scheme, self.name)
    }
}

impl Place<'_> {
    pub fn origin(&self, session: &str) -> String {
        self.domain.origin(&self.key.label(session))
    }

    /// Every preview's origin, as a content security policy writes it.
    pub fn origins(&self) -> String {
        self.domain.origin("*")
    }

    pub fn entrance(&self, pass: &Pass) -> String {
        format!("{}{PREVIEW_ENTRANCE}?pass={}", self.origin(&pass.session), self.key.sign(pass))
    }
}

impl App {
    pub(crate) fn preview_place(&self, site: &Site) -> Result<Place<'_>> {
        let gateway = &self.config.gateway;
        let key = gateway.key.as_ref().ok_or(Error::NotConfigured(NO_GATEWAY))?;
        let domain = gateway.domain.clone().or_else(|| Domain::beside(site));
        Ok(Place { key, domain: domain.ok_or(Error::NotConfigured(NO_DOMAIN))? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runners_dial_a_name_that_the_wildcard_covers() {
        for (url, expected) in [
            ("https://Previews.example.net/", Some("https://tunnel.previews.example.net")),
            ("http://localhost:7412", Some("http://localhost:7412")),
            ("http://previews.example.net", None),
            ("https://*.example.net", None),
            ("https://192.0.2.1", None),
            ("https://example.net/previews", None),
        ] {
            let gateway = Gateway::read(Some(url.into()), Some("s".repeat(32))).ok();
            assert_eq!(gateway.and_then(|it| it.tunnel_url()).as_deref(), expected, "{url}");
        }
    }
}
