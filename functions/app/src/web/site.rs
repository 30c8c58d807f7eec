//! The address at which a request reached the server: the checks of Host and Origin, and the cookie.

use std::net::IpAddr;

use axum::extract::Request;
use http::uri::Authority;
use http::{HeaderMap, header};

use crate::{Config, Error, Result};

const SIGN_IN_COOKIE: &str = "reflex";

#[derive(Clone)]
pub struct Site {
    /// As a browser writes it: `http://localhost:7411`.
    origin: String,
}

impl Site {
    /// Refuses a request that another site's page could have sent. Such a page either says so in
    /// Origin, or has pointed its own DNS name at this server, which shows in Host.
    pub fn of(request: &Request, config: &Config) -> Result<Self> {
        let headers = request.headers();
        let host = match headers.get(header::HOST) {
            Some(host) => Authority::try_from(host.as_bytes().to_ascii_lowercase()).ok(),
            None => request.uri().authority().cloned(),
        };
        let host = host.ok_or(Error::UnknownHost)?;
        let public = config.public_origin.as_deref();
        let mut origin = match public {
            Some(public) if public.ends_with(&format!("://{host}")) => public.to_owned(),
            _ if needs_no_dns(host.host()) => format!("http://{host}"),
            _ => return Err(Error::UnknownHost),
        };
        if let Some(caller) = headers.get(header::ORIGIN)
            && *caller != origin
        {
            // A reverse proxy may have put its upstream's address in Host.
            origin = public.filter(|public| caller == public).ok_or(Error::CrossOrigin)?.to_owned();
        }
        Ok(Self { origin })
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Where links that leave this browser must lead.
    pub fn public_origin<'a>(&'a self, config: &'a Config) -> &'a str {
        config.public_origin.as_deref().unwrap_or(&self.origin)
    }

    pub fn set_cookie(&self, value: &str, seconds: i64) -> String {
        self.set_named_cookie(SIGN_IN_COOKIE, value, seconds)
    }

    pub fn set_named_cookie(&self, name: &str, value: &str, seconds: i64) -> String {
        let secure = if self.is_secure() { "; Secure" } else { "" };
        let name = self.cookie_name(name);
        format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict{secure}")
    }

    fn is_secure(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// Browsers share cookies between ports, so two servers on one machine need two names.
    fn cookie_name(&self, name: &str) -> String {
        let prefix = if self.is_secure() { "__Host-" } else { "" };
        let port = self.origin.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
        port.map_or(format!("{prefix}{name}"), |port| format!("{prefix}{name}-{port}"))
    }

    /// Behind a proxy that rewrites Host, a GET does not show which address the browser used, so
    /// the public address's cookie counts too.
    pub fn cookie<'a>(&self, headers: &'a HeaderMap, config: &Config) -> Option<&'a str> {
        let public = config.public_origin.clone().map(|origin| Self { origin });
        let mut sites = [Some(self), public.as_ref()].into_iter().flatten();
        sites.find_map(|site| site.named_cookie(SIGN_IN_COOKIE, headers))
    }

    pub fn named_cookie<'a>(&self, name: &str, headers: &'a HeaderMap) -> Option<&'a str> {
        let name = self.cookie_name(name);
        let lines = headers.get_all(header::COOKIE).into_iter();
        lines
            .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'))
            .filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='))
            .find_map(|(key, value)| (key == name).then_some(value))
    }
}

fn needs_no_dns(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUBLIC: &str = "https://reflex.example.com";

    fn config() -> Config {
        Config::read(|name| (name == "REFLEX_PUBLIC_URL").then(|| PUBLIC.into())).unwrap()
    }

    fn site(host: &str, origin: Option<&str>) -> Option<Site> {
        let mut request = Request::builder().header("host", host);
        if let Some(origin) = origin {
            request = request.header("origin", origin);
        }
        Site::of(&request.body(Default::default()).unwrap(), &config()).ok()
    }

    #[test]
    fn only_the_servers_own_addresses_are_accepted() {
        for (host, origin, expected) in [
            ("localhost:7411", None, Some("http://localhost:7411")),
            ("[::1]:7411", Some("http://[::1]:7411"), Some("http://[::1]:7411")),
            ("Reflex.example.com", Some(PUBLIC), Some(PUBLIC)),
            ("127.0.0.1:7411", Some(PUBLIC), Some(PUBLIC)),
            ("example.com", None, None),
            ("localhost.example.com", None, None),
            ("reflex.example.com", Some("http://reflex.example.com"), None),
            ("localhost:7411", Some("http://localhost:3000"), None),
            ("localhost:7411", Some("null"), None),
        ] {
            let site = site(host, origin);
            assert_eq!(site.as_ref().map(Site::origin), expected, "{host} from {origin:?}");
        }
    }

    #[test]
    fn a_secure_cookie_is_found_behind_a_proxy_and_among_others() {
        let set = site("127.0.0.1:7411", Some(PUBLIC)).unwrap().set_cookie("secret", 60);
        assert!(set.starts_with("__Host-reflex=secret;") && set.ends_with("; Secure"), "{set}");

        let sent = "city=Zürich; reflex-80=other; __Host-reflex=secret";
        let sent = http::HeaderValue::from_bytes(sent.as_bytes()).unwrap();
        let headers = HeaderMap::from_iter([(header::COOKIE, sent)]);
        assert_eq!(
            site("127.0.0.1:7411", None).unwrap().cookie(&headers, &config()),
            Some("secret")
        );
    }
}
