//! The user's or operator's choice of sources. Nothing here comes from a repository.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use reflex_agent::one_line;
use reflex_files::{SettingsFile, parse_settings};
use reflex_sandbox::Secrets;
use reflex_schema::{Role, SessionKind, SourceStatus};
use serde::Deserialize;
use serde::de::value::{Error as ValueError, StrDeserializer};

use super::source::Source;
use super::sources::jira::Jira;
use super::sources::{amplitude, confluence, datadog, figma, folder, jira, mcp};

const FILE: SettingsFile =
    SettingsFile { name: "sources.toml", variable: "REFLEX_SOURCE_SETTINGS" };
const MAX_SOURCES: usize = 50;
const MAX_NAME_CHARS: usize = 24;

const TICKETS: &[&str] = &["build", "review", "triage", "insights", "qa", "coverage"];
const DOCUMENTS: &[&str] = &["build", "review", "triage", "insights"];
const PRODUCTION: &[&str] = &["triage"];
const DESIGN: &[&str] = &["studio", "prototype"];

pub struct Sources {
    /// How much a session may fetch for each request.
    pub(super) tokens: usize,
    /// The lowest role whose Triage goes on to Build when it is sure.
    pub triage_builds_for: Option<Role>,
    pub(super) all: Vec<Arc<Configured>>,
    pub(super) secrets: Secrets,
    jira: Option<Arc<Jira>>,
}

pub(super) struct Configured {
    pub name: String,
    kind: Type,
    pub description: Option<String>,
    pub readers: Role,
    pub kinds: Vec<SessionKind>,
    /// Or why it cannot be used, such as a variable that is not set.
    source: Result<Arc<dyn Source>, String>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    tokens: usize,
    triage_builds_for: Option<Role>,
    sources: BTreeMap<String, Entry>,
}

impl Default for File {
    fn default() -> Self {
        Self { tokens: 60_000, triage_builds_for: None, sources: BTreeMap::new() }
    }
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<Type>,
    description: Option<String>,
    readers: Option<String>,
    kinds: Option<Vec<SessionKind>>,
    #[serde(flatten)]
    own: toml::Table,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Jira,
    Confluence,
    Datadog,
    Amplitude,
    Figma,
    DesignSystem,
    CustomerInsight,
    Mcp,
}

impl Type {
    /// Its title, and by default who may read it and which kinds of session get it.
    fn about(self) -> (&'static str, Role, &'static [&'static str]) {
        match self {
            Self::Jira => ("Jira", Role::Viewer, TICKETS),
            Self::Confluence => ("Confluence", Role::Viewer, DOCUMENTS),
            Self::Datadog => ("Datadog", Role::Contributor, PRODUCTION),
            Self::Amplitude => ("Amplitude", Role::Contributor, PRODUCTION),
            Self::Figma => ("Figma", Role::Viewer, DESIGN),
            Self::DesignSystem => ("Design system", Role::Viewer, DESIGN),
            Self::CustomerInsight => ("Customer insight", Role::Contributor, DESIGN),
            Self::Mcp => ("MCP server", Role::Contributor, &[]),
        }
    }
}

/// The environment. Whatever is read from it as a secret is masked in all that a source says.
pub struct Variables<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    secrets: RefCell<Secrets>,
}

impl Variables<'_> {
    /// The variable that the settings name, or else the usual one.
    pub fn secret(&self, named: &Option<String>, usual: &str) -> Result<String> {
        let name = named.as_deref().unwrap_or(usual);
        let is_name =
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name.len() < 64;
        ensure!(is_name, "a `…_variable` must be a variable's name, not its value");
        let value = (self.read)(name).map(|value| value.trim().to_owned());
        let value = value.filter(|value| !value.is_empty());
        // A key that was pasted for a name must not reach a report. Many are only letters and digits.
        let is_usual = !name.contains(char::is_lowercase)
            && (name.contains('_') || !name.contains(char::is_numeric));
        let value = value.with_context(|| match is_usual {
            true => format!("{name} is not set on the runner"),
            false => "a variable that it names is not set on the runner. Give the variable's \
                      name, not its value"
                .to_owned(),
        });
        Ok(self.conceal(value?))
    }

    pub fn conceal(&self, value: String) -> String {
        self.secrets.replace_with(|secrets| secrets.and(&value));
        value
    }
}

impl Sources {
    pub fn path() -> PathBuf {
        FILE.path()
    }

    /// The settings file, if there is one, and this process's environment.
    pub fn load() -> Result<Self> {
        let text = FILE.read().map_err(anyhow::Error::msg);
        text.and_then(|text| Self::parse(&text, &|name| env::var(name).ok()))
            .with_context(|| format!("the sources in {} cannot be used", Self::path().display()))
    }

    fn parse(text: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let file: File = parse_settings(text).map_err(anyhow::Error::msg)?;
        ensure!(file.sources.len() <= MAX_SOURCES, "there are over {MAX_SOURCES}");
        ensure!(file.tokens >= 1000, "`tokens` must be at least 1000");
        let variables = Variables { read, secrets: Secrets::from_environment().into() };
        let (mut all, mut jira) = (Vec::new(), None);
        for (name, entry) in file.sources {
            let configured = Configured::new(&name, entry, &variables, &mut jira);
            all.push(Arc::new(configured.with_context(|| format!("in [sources.{name}]"))?));
        }
        let File { tokens, triage_builds_for, .. } = file;
        Ok(Self { tokens, triage_builds_for, all, secrets: variables.secrets.into_inner(), jira })
    }

    /// The first Jira that has its credentials.
    pub fn jira(&self) -> Option<&Jira> {
        self.jira.as_deref()
    }

    /// Tries every connection, all at once.
    pub fn test(&self) -> Vec<SourceStatus> {
        let test = |it: &Configured| {
            let found = it.source().and_then(|source| source.test());
            let works = found.is_ok();
            let detail = found.unwrap_or_else(|error| format!("{error:#}"));
            SourceStatus {
                name: it.name.clone(),
                service: it.kind.about().0.to_owned(),
                readers: it.readers,
                kinds: it.kinds.clone(),
                works,
                detail: one_line(&self.secrets.redact(&detail), 300),
            }
        };
        thread::scope(|scope| {
            let tests: Vec<_> = self.all.iter().map(|it| scope.spawn(|| test(it))).collect();
            tests.into_iter().map(|test| test.join().expect("a test does not panic")).collect()
        })
    }
}

fn from_word<'a, T: Deserialize<'a>>(word: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<ValueError>::new(word)).ok()
}

fn shared(source: Result<impl Source + 'static>) -> Result<Arc<dyn Source>> {
    Ok(Arc::new(source?))
}

impl Configured {
    /// A misspelt setting is an error. What is missing on this machine only makes the source a gap.
    fn new(
        name: &str,
        entry: Entry,
        variables: &Variables,
        first_jira: &mut Option<Arc<Jira>>,
    ) -> Result<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        ensure!(
            (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(is_plain),
            "a name is up to {MAX_NAME_CHARS} letters, digits, `_` and `-`"
        );
        let Some(kind) = entry.kind.or_else(|| from_word(name)) else {
            bail!("give its `type`, such as \"jira\" or \"mcp\"");
        };
        let own = entry.own;
        let is_folder = own.contains_key("path");
        let source = match kind {
            Type::Jira => jira::Jira::new(table(own)?, variables).map(|jira| {
                let jira = Arc::new(jira);
                first_jira.get_or_insert_with(|| jira.clone());
                jira as Arc<dyn Source>
            }),
            Type::Confluence => shared(confluence::Confluence::new(table(own)?, variables)),
            Type::Datadog => shared(datadog::Datadog::new(table(own)?, variables)),
            Type::Amplitude => shared(amplitude::Amplitude::new(table(own)?, variables)),
            Type::Figma => shared(figma::Figma::new(table(own)?, variables)),
            Type::DesignSystem | Type::CustomerInsight if is_folder || own.is_empty() => {
                shared(folder::Folder::new(table(own)?, kind.about().0))
            }
            Type::DesignSystem | Type::CustomerInsight | Type::Mcp => {
                shared(mcp::Mcp::new(table(own)?, variables))
            }
        };
        let (_, readers, kinds) = kind.about();
        let readers = match entry.readers.as_deref() {
            None => readers,
            Some("anyone") => Role::ANYONE,
            Some(role) => from_word(role)
                .filter(|&role| role >= Role::Viewer)
                .context("`readers` must be anyone, viewer, contributor, maintainer or admin")?,
        };
        let usual_kinds = || kinds.iter().filter_map(|kind| from_word(kind)).collect();
        Ok(Self {
            name: name.to_owned(),
            kind,
            description: entry.description,
            readers,
            kinds: entry.kinds.unwrap_or_else(usual_kinds),
            source: source.map_err(|error| format!("{error:#}")),
        })
    }

    pub fn is_jira(&self) -> bool {
        matches!(self.kind, Type::Jira)
    }

    pub fn source(&self) -> Result<&dyn Source> {
        self.source.as_deref().map_err(|fault| anyhow!("{fault}"))
    }
}

fn table<'a, T: Deserialize<'a>>(table: toml::Table) -> Result<T> {
    table.try_into().map_err(|error: toml::de::Error| anyhow!("{}", error.message()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Sources> {
        Sources::parse(text, &|name| (name == "DD_API_KEY").then(|| "a-key-of-ours".to_owned()))
    }

    #[test]
    fn a_mistake_is_named_and_no_key_is_repeated() {
        for (text, fault) in [
            ("[sources.tickets]\nurl = 'https://a.example'", "give its `type`"),
            ("[sources.datadog]\napi_key = 'hunter2hunter2'", "unknown field `api_key`"),
            ("[sources.datadog]\nkinds = ['triaje']", "unknown variant `triaje`"),
            ("[sources.datadog]\nreaders = 'all'", "`readers` must be anyone"),
            ("[sources.jira]\nemail = 'a@b.example'", "missing field `url`"),
            ("[sources.mcp]\nurl = 'https://a.example'", "missing field `tools`"),
            ("[sources.'a b']\ntype = 'figma'", "a name is up to"),
            ("tokens = 5", "at least 1000"),
            ("\n\ntoken = hunter2hunter2", "in line 3"),
        ] {
            let error = format!("{:#}", parse(text).err().expect(text));
            assert!(error.contains(fault) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_missing_credential_is_a_gap_of_that_source_alone() {
        let sources = parse("\u{feff}[sources.datadog]\r\nsite = ' datadoghq.eu '\r\n").unwrap();
        let [status] = &sources.test()[..] else { panic!("there is one") };
        assert_eq!((status.works, &*status.detail), (false, "DD_APP_KEY is not set on the runner"));
        assert_eq!(
            (status.readers, &*status.kinds),
            (Role::Contributor, &[SessionKind::Triage][..])
        );
    }
}
