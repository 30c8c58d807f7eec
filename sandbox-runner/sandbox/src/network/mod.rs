//! The only way out of a sandbox: a proxy on the host, which admits named hosts.

mod credential;
mod host;
mod policy;
mod proxy;
mod request;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;

use serde::Deserialize;

pub use self::credential::Credential;
pub(crate) use self::credential::Signer;
pub use self::host::HostPattern;
pub(crate) use self::policy::Policy;
pub(crate) use self::proxy::Proxy;
pub use self::proxy::Refusal;

/// Where a task finds [`Network::ca_file`].
pub(crate) const CA_FILE: &str = "/run/reflex/ca.pem";

/// The ceiling on what any sandbox may reach.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// The registries that set-up may reach, if the project uses them.
    pub registries: Vec<Registry>,
    /// More hosts for set-up.
    pub setup: Vec<HostPattern>,
    /// Hosts for every command.
    pub allow: Vec<HostPattern>,
    /// Hosts that may have a private address, each with its port. Set-up may reach them.
    pub private: Vec<HostPattern>,
    pub deny: Vec<HostPattern>,
    /// Addresses that stand in for a look-up.
    pub addresses: BTreeMap<String, IpAddr>,
    /// The company's proxy. Unless set, it is `HTTPS_PROXY`; an empty one means none.
    pub proxy: Option<String>,
    /// The certificates that tasks trust.
    pub ca_file: Option<PathBuf>,
    /// What the proxy adds to set-up's downloads from a mirror.
    pub credentials: Vec<Credential>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            registries: Registry::ALL.to_vec(),
            setup: Vec::new(),
            allow: Vec::new(),
            private: Vec::new(),
            deny: Vec::new(),
            addresses: BTreeMap::new(),
            proxy: None,
            ca_file: None,
            credentials: Vec::new(),
        }
    }
}

impl Network {
    /// The content of `ca_file`.
    pub(crate) fn authorities(&self) -> crate::Result<Option<Vec<u8>>> {
        let read = |path: &PathBuf| {
            std::fs::read(path).map_err(|cause| crate::Error::Settings {
                origin: "`network.ca_file`".to_owned(),
                fault: format!("{} cannot be read ({cause})", path.display()),
            })
        };
        self.ca_file.as_ref().map(read).transpose()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if let Some(loose) = self.private.iter().find(|pattern| !pattern.is_exact()) {
            return Err(format!("`{loose}` in `network.private` must be one host and its port"));
        }
        self.proxy
            .as_deref()
            .filter(|url| !url.is_empty())
            .map(proxy::Upstream::parse)
            .transpose()?;
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Registry {
    Pypi,
    Npm,
    Crates,
    Go,
    Maven,
    Gradle,
}

impl Registry {
    pub const ALL: [Self; 6] =
        [Self::Pypi, Self::Npm, Self::Crates, Self::Go, Self::Maven, Self::Gradle];

    fn hosts(self) -> &'static [&'static str] {
        match self {
            Self::Pypi => &["pypi.org", "files.pythonhosted.org"],
            Self::Npm => &["registry.npmjs.org", "registry.yarnpkg.com"],
            Self::Crates => &["index.crates.io", "static.crates.io"],
            Self::Go => &["proxy.golang.org", "sum.golang.org"],
            Self::Maven => &["repo.maven.apache.org", "repo1.maven.org"],
            Self::Gradle => {
                &["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"]
            }
        }
    }
}

/// The variables that send the usual tools to the proxy at `port`. They enforce nothing: there is
/// no other route.
pub(crate) fn proxy_variables(port: u16) -> Vec<(String, String)> {
    let address = format!("http://127.0.0.1:{port}");
    let own = "localhost,127.0.0.1,::1,sandbox";
    let java =
        ["http", "https"].map(|s| format!("-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={port}"));
    let java = format!("{} -Daether.connector.http.useSystemProperties=true", java.join(" "));
    let mut variables =
        vec![("JAVA_TOOL_OPTIONS".into(), java), ("NODE_USE_ENV_PROXY".into(), "1".into())];
    // Yarn 2 and later read only their own.
    variables.extend(["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"].map(|n| (n.into(), address.clone())));
    for (name, value) in [("http_proxy", &*address), ("https_proxy", &address), ("no_proxy", own)] {
        variables
            .extend([name.to_owned(), name.to_uppercase()].map(|name| (name, value.to_owned())));
    }
    variables
}

pub(crate) fn certificate_variables() -> [(String, String); 8] {
    [
        "SSL_CERT_FILE",
        "CURL_CA_BUNDLE",
        "REQUESTS_CA_BUNDLE",
        "PIP_CERT",
        "NODE_EXTRA_CA_CERTS",
        "npm_config_cafile",
        "CARGO_HTTP_CAINFO",
        "GIT_SSL_CAINFO",
    ]
    .map(|name| (name.to_owned(), CA_FILE.to_owned()))
}

#[cfg(test)]
mod fuzz;
