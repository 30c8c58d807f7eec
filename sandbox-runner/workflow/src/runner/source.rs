//! Where a registered repository is, and whether this runner may go there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reflex_git::{Error, Git, Repo};
use reflex_schema::is_disk_full;

use super::client::BACKOFF_MS;

const SETTINGS: [&str; 4] = [
    // A connection that has gone silent would hold its job for ever.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=600",
    // No git may outlive its job, or its locks would be taken for stale ones.
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
];

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(super) enum Source {
    Local(PathBuf),
    Remote(String),
    /// An HTTP URL, with a token from the server.
    Granted {
        url: String,
        token: String,
    },
}

impl Source {
    /// A path is accepted only under one of `roots`, once its links are followed.
    pub fn new(source: &str, roots: &[PathBuf]) -> Result<Self> {
        let path = Path::new(source.strip_prefix("file://").unwrap_or(source));
        if !path.is_absolute() {
            return Ok(Self::Remote(source.to_owned()));
        }
        let listed = |path: &PathBuf| {
            roots
                .iter()
                .filter_map(|root| root.canonicalize().ok())
                .any(|root| path.starts_with(root))
        };
        // One answer for both faults, so that it tells nothing about folders outside the roots.
        match path.canonicalize().ok().filter(listed) {
            Some(path) => Ok(Self::Local(path)),
            None => bail!(
                "{} is not a folder under this runner's roots. Check the path, or start the \
                 runner with `--root` and a folder that holds it",
                path.display()
            ),
        }
    }

    /// The same source, reached with `token` if there is one.
    pub fn with_token(&self, token: Option<String>) -> Self {
        match (self, token) {
            (Self::Remote(url) | Self::Granted { url, .. }, Some(token)) => {
                Self::Granted { url: url.clone(), token }
            }
            _ => self.clone(),
        }
    }

    /// The source's own working tree, if it is on this machine and has one.
    pub fn checkout(&self) -> Option<PathBuf> {
        match self {
            Self::Local(path) if path.join(".git").exists() => Some(path.clone()),
            _ => None,
        }
    }

    /// Runs what `command` makes, and again while the way to the source is what fails. A push
    /// whose answer was lost then finds its commit there, and succeeds.
    pub fn persist(&self, command: impl Fn() -> Git) -> reflex_git::Result<String> {
        let mut waits = BACKOFF_MS.into_iter().filter(|_| !matches!(self, Self::Local(_)));
        loop {
            match (command().text(), waits.next()) {
                (Err(Error::Failed { stderr, .. }), Some(wait)) if may_pass(&stderr) => {
                    thread::sleep(Duration::from_millis(wait));
                }
                (outcome, _) => return outcome,
            }
        }
    }

    /// `git <name> <options> -- <this source>`, confined to this source's kind of transport.
    pub fn git(&self, clone: &Repo, name: &str, options: &[&str]) -> Git {
        let (address, protocols): (&OsStr, _) = match self {
            Self::Local(path) => (path.as_ref(), "file"),
            Self::Remote(url) => (url.as_ref(), "https:http:ssh:git"),
            Self::Granted { url, .. } => (url.as_ref(), "https:http"),
        };
        let git = clone.git_with_settings(name, &SETTINGS).args(options).arg("--").arg(address);
        let git = git.env("GIT_ALLOW_PROTOCOL", protocols);
        if let Self::Granted { url, token } = self { sign_in(git, url, token) } else { git }
    }
}

/// Whether git's complaint is of a broken connection or a busy server, and not of a refusal.
fn may_pass(complaint: &str) -> bool {
    const PASSING: [&str; 16] = [
        "returned error: 5",
        "returned error: 408",
        "returned error: 429",
        "could not resolve host",
        "failed to connect",
        "connection refused",
        "connection reset",
        "connection closed",
        "timed out",
        "empty reply",
        "recv failure",
        "send failure",
        "transfer closed",
        "non-properly terminated",
        "unexpected disconnect",
        "hung up unexpectedly",
    ];
    // Git follows each of these with "hung up unexpectedly".
    const LASTING: [&str; 5] = ["http 401", "http 403", "http 404", "http 413", "too slow"];
    let lowered = complaint.to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| lowered.contains(sign));
    says(&PASSING) && !says(&LASTING) && !is_disk_full(complaint)
}

/// Through git's environment, since every user of the machine can read its arguments.
fn sign_in(git: Git, url: &str, token: &str) -> Git {
    let basic = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    let settings = [
        // An empty value drops the headers and helpers that the runner's user has set up.
        (format!("http.{url}.extraHeader"), String::new()),
        (format!("http.{url}.extraHeader"), format!("Authorization: Basic {basic}")),
        (format!("http.{url}.followRedirects"), "false".to_owned()),
        ("credential.helper".to_owned(), String::new()),
    ];
    let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
    let first: usize = inherited.unwrap_or(0);
    let git = git.env("GIT_CONFIG_COUNT", (first + settings.len()).to_string());
    (first..).zip(settings).fold(git, |git, (index, (key, value))| {
        git.env(&format!("GIT_CONFIG_KEY_{index}"), key)
            .env(&format!("GIT_CONFIG_VALUE_{index}"), value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_must_stay_under_a_root() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        for folder in ["root/inside", "root-twin", "outside"] {
            std::fs::create_dir_all(top.join(folder)).unwrap();
        }
        std::os::unix::fs::symlink(top.join("outside"), top.join("root/link")).unwrap();
        let open = |prefix: &str, path: &str| {
            Source::new(&format!("{prefix}{}/{path}", top.display()), &[top.join("root")])
        };

        for prefix in ["", "file://"] {
            assert_eq!(
                open(prefix, "root/inside").unwrap(),
                Source::Local(top.join("root/inside"))
            );
            for path in ["outside", "root-twin", "root/../outside", "root/link", "root/absent"] {
                assert!(open(prefix, path).unwrap_err().to_string().contains("--root"), "{path}");
            }
        }
    }

    #[test]
    fn a_relative_path_does_not_pass_for_a_url() {
        let scratch = tempfile::tempdir().unwrap();
        let clone = Repo::bare(&scratch.path().join("clone")).unwrap();
        Repo::bare(&scratch.path().join("other")).unwrap();

        let listing = Source::new("../other", &[]).unwrap().git(&clone, "ls-remote", &[]).text();

        assert!(listing.unwrap_err().to_string().contains("not allowed"));
    }
}
