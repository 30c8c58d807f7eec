//! Host names, read so strictly that every later reader must agree on them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde::Deserialize;

const WEB_PORTS: [u16; 2] = [80, 443];

/// A host in lower case, and a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: u16,
}

impl Target {
    pub fn parse(authority: &str, default_port: Option<u16>) -> Option<Self> {
        let (host, port) = split(authority)?;
        Some(Self { host, port: port.or(default_port)? })
    }

    /// Without an IPv6 address's brackets.
    pub fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    pub fn literal_address(&self) -> Option<IpAddr> {
        self.bare_host().parse().ok()
    }

    /// As a `Host` header has it.
    pub fn authority(&self, default_port: u16) -> String {
        if self.port == default_port { self.host.clone() } else { self.to_string() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// `host`, `*.domain` or either with a port. With no port it means 80 and 443.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct HostPattern {
    host: String,
    subdomains: bool,
    port: Option<u16>,
}

impl HostPattern {
    pub(super) fn admits(&self, target: &Target) -> bool {
        self.covers(target) && (self.port.is_some() || WEB_PORTS.contains(&target.port))
    }

    /// As a denial reads it: no port means every port.
    pub(super) fn covers(&self, target: &Target) -> bool {
        let lead = target.host.strip_suffix(&self.host);
        lead.is_some_and(|lead| if self.subdomains { lead.ends_with('.') } else { lead.is_empty() })
            && self.port.is_none_or(|port| port == target.port)
    }

    pub(super) fn is_exact(&self) -> bool {
        !self.subdomains && self.port.is_some()
    }
}

impl TryFrom<String> for HostPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let domain = text.trim().strip_prefix("*.");
        let (host, port) = split(domain.unwrap_or(text.trim())).ok_or(
            "write a host as `example.com`, `*.example.com` or `example.com:8443`, with no scheme \
             or path",
        )?;
        Ok(Self { host, subdomains: domain.is_some(), port })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

fn split(authority: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
            (host, Some(port.parse().ok().filter(|&port| port != 0)?))
        }
        Some(_) => return None,
        None => (authority, None),
    };
    if let Some(inner) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return Some((format!("[{}]", inner.parse::<Ipv6Addr>().ok()?), port));
    }
    let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    // Resolvers read `2130706433` and `0x7f.1` as addresses.
    let is_numeric = host.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_digit());
    let is_name = !is_numeric && host.len() <= 253 && host.split('.').all(is_label);
    (is_name || host.parse::<Ipv4Addr>().is_ok()).then_some((host, port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_readers_could_disagree_on_are_refused() {
        for odd in [
            "",
            "a.test\0.b.test",
            "a.test\r\nX: y",
            "me@a.test",
            "a.test/b",
            "a..test",
            "é.test",
            "a%2etest",
            "a.test:0",
            "a.test:+80",
            "a.test:65536",
            "a.test:",
            "2130706433",
            "0x7f.1",
            "127.1",
            "010.0.0.1",
            "::1",
            "[fe80::1%eth0]",
            " a.test",
        ] {
            assert_eq!(Target::parse(odd, Some(80)), None, "{odd:?}");
        }
        let read = |text| Target::parse(text, Some(80)).unwrap().to_string();
        assert_eq!(read("A.Test.:443"), "a.test:443");
        assert_eq!(read("[0:0::1]"), "[::1]:80");
    }

    #[test]
    fn patterns_match_whole_labels_and_named_ports() {
        let admits = |pattern: &str, target| {
            let pattern = HostPattern::try_from(pattern.to_owned()).unwrap();
            pattern.admits(&Target::parse(target, None).unwrap())
        };
        assert!(admits("a.test", "a.test:443") && admits("a.test:22", "a.test:22"));
        assert!(!admits("a.test", "a.test:22") && !admits("a.test:22", "a.test:443"));
        assert!(!admits("a.test", "b.a.test:443") && !admits("a.test", "a.test.b.test:443"));
        assert!(admits("*.a.test", "c.b.a.test:80"));
        assert!(!admits("*.a.test", "a.test:80") && !admits("*.a.test", "ba.test:80"));
    }
}
