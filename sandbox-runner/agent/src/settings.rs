//! The user's or operator's choice of models. Nothing here comes from a repository.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use reflex_files::{SettingsFile, parse_settings};
use reflex_schema::{Phase, Reviewer, SessionKind};
use reqwest::Url;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::model::Options;
use crate::protocol::Protocol;
use crate::transport::Endpoint;
use crate::{Budget, Error, Harness, Model, Result};

const FILE: SettingsFile = SettingsFile { name: "models.toml", variable: "REFLEX_MODEL_SETTINGS" };
const DEFAULT: &str = "default";
const NONE: &str = "none";
const OPENAI_DEFAULT: &str = "openai/gpt-5.6-sol";
const OPENAI_CHEAP: &str = "openai/gpt-5.6-luna";

type Variables = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;
type Checked<T> = std::result::Result<T, String>;

pub struct Settings {
    file: File,
    origin: String,
    variables: Variables,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "use")]
    choices: BTreeMap<String, Choice>,
    providers: BTreeMap<String, Provider>,
    models: BTreeMap<String, Options>,
    budget: Budget,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a model's name, or a table of them by phase")]
enum Choice {
    Model(String),
    ByPhase(BTreeMap<String, String>),
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Provider {
    protocol: Option<Protocol>,
    url: Option<String>,
    key_variable: Option<String>,
    retries: Option<u32>,
    silence_seconds: Option<u32>,
}

impl Settings {
    /// The settings file, if there is one, and this process's environment.
    pub fn load() -> Result<Self> {
        let origin = FILE.path().display().to_string();
        let text =
            FILE.read().map_err(|fault| Error::Settings { origin: origin.clone(), fault })?;
        Self::parse(&text, &origin, |name| env::var(name).ok())
    }

    /// `origin` names the file in errors.
    pub fn parse(
        text: &str,
        origin: &str,
        variables: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let origin = origin.to_owned();
        match File::parse(text) {
            Ok(file) => Ok(Self { file, origin, variables: Box::new(variables) }),
            Err(fault) => Err(Error::Settings { origin, fault }),
        }
    }

    /// The model for a phase. There is none unless one was chosen: a key alone chooses nothing.
    pub fn model(&self, kind: SessionKind, phase: Phase) -> Result<Option<Model>> {
        self.chosen(kind, self.file.choice(kind, phase))
    }

    /// The model for a role in a review, which is a session of `kind` or a phase of one.
    pub fn reviewer(&self, kind: SessionKind, role: Reviewer) -> Result<Option<Model>> {
        let is_phase_lead = kind != SessionKind::Review && role == Reviewer::Lead;
        let own = self.file.choice_for(role).filter(|_| !is_phase_lead);
        let phase = if (kind, role) == (SessionKind::Review, Reviewer::Verifier) {
            Phase::Refute
        } else {
            Phase::Review
        };
        self.chosen(kind, own.or(self.file.choice(kind, phase)))
    }

    fn chosen(&self, kind: SessionKind, choice: Option<&str>) -> Result<Option<Model>> {
        let overriding = self.variable("REFLEX_MODEL");
        let name = match overriding.as_deref().or(choice) {
            None | Some(NONE) => return Ok(None),
            Some("openai") if matches!(kind, SessionKind::Route | SessionKind::Prototype) => {
                OPENAI_CHEAP
            }
            Some(name) => name,
        };
        self.named(name).map(Some).map_err(|fault| {
            let origin = overriding.as_ref().map_or(&*self.origin, |_| "REFLEX_MODEL").to_owned();
            Error::Settings { origin, fault }
        })
    }

    pub fn budget(&self) -> Budget {
        self.file.budget
    }

    fn variable(&self, name: &str) -> Option<String> {
        (self.variables)(name).map(|value| value.trim().to_owned()).filter(|it| !it.is_empty())
    }

    fn named(&self, name: &str) -> Checked<Model> {
        let name = full_name(name);
        let provider = self.file.provider_of(name)?;
        let given = self.file.providers.get(provider).cloned().unwrap_or_default();
        let usual = built_in(provider);
        let protocol =
            given.protocol.or(usual.as_ref().map(|it| it.protocol)).unwrap_or(Protocol::Chat);
        let harness = self.file.harness_of(name);
        if let Some(harness) = harness.filter(|harness| harness.provider().1 != protocol) {
            return Err(format!(
                "{} cannot speak the `protocol` of [providers.{provider}]",
                harness.title()
            ));
        }
        let base = given.url.or_else(|| {
            let usual = usual.as_ref()?;
            self.variable(usual.url_variable).or(Some(usual.url.to_owned()))
        });
        let base = base.ok_or_else(|| format!("[providers.{provider}] needs a `url`"))?;
        let key_variable = given.key_variable.or(usual.map(|it| it.key_variable.to_owned()));
        let key = key_variable.map(|variable| self.key(&variable, name)).transpose()?;

        let silence = Duration::from_secs(given.silence_seconds.unwrap_or(600).into());
        let endpoint =
            Endpoint::new(address(&base, protocol)?, key, given.retries.unwrap_or(5), silence)
                .map_err(|error| {
                    format!("no HTTP client can be made ({:#})", anyhow::Error::from(error))
                })?;
        let at_provider = name.split_once('/').map(|(_, model)| format!("{provider}/{model}"));
        let options = self.file.models.get(name).or_else(|| self.file.models.get(&at_provider?));
        let options = options.cloned().unwrap_or_default();
        Ok(Model {
            name: name.to_owned(),
            harness,
            protocol,
            endpoint,
            options,
            budget: self.file.budget,
        })
    }

    fn key(&self, variable: &str, model: &str) -> Checked<String> {
        match self.variable(variable) {
            Some(key) if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(key),
            Some(_) => Err(format!("{variable} holds characters that no key has. Copy it again")),
            None => Err(format!("{model} needs a key. Set {variable}")),
        }
    }
}

impl File {
    fn parse(text: &str) -> Checked<Self> {
        let file: Self = parse_settings(text)?;
        file.check_choices()?;
        file.check_values()?;
        Ok(file)
    }

    /// A misspelt kind must not send its sessions to the default model.
    fn check_choices(&self) -> Checked<()> {
        for (kind, choice) in &self.choices {
            let names = match choice {
                Choice::Model(name) => vec![name],
                Choice::ByPhase(phases) => {
                    let kind: SessionKind = from_key(kind)?;
                    for key in phases.keys().filter(|&key| key != DEFAULT) {
                        if kind == SessionKind::Review && from_key::<Phase>(key).is_err() {
                            from_key::<Reviewer>(key)?;
                            continue;
                        }
                        if !kind.phases().contains(&from_key(key)?) {
                            return Err(format!("under [use], a {kind:?} session has no `{key}`"));
                        }
                    }
                    phases.values().collect()
                }
            };
            if kind != DEFAULT {
                from_key::<SessionKind>(kind)?;
            }
            for name in names.into_iter().filter(|&name| name != NONE) {
                self.provider_of(full_name(name))?;
            }
        }
        Ok(())
    }

    fn check_values(&self) -> Checked<()> {
        for (name, options) in &self.models {
            self.provider_of(name)?;
            let rates = options.price.iter().flat_map(|price| price.rates());
            if !rates.into_iter().all(|rate| rate.is_finite() && rate >= 0.0) {
                return Err(format!("the prices of {name} must be 0 or more"));
            }
        }
        let is_name =
            |name: &str| name.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        for (name, provider) in &self.providers {
            if !provider.key_variable.as_deref().is_none_or(is_name) {
                return Err(format!(
                    "`key_variable` in [providers.{name}] takes the name of an environment \
                     variable, in capitals. The key itself never goes in this file"
                ));
            }
        }
        let Budget { turns, tokens, seconds, usd, verify_seconds, repairs: _ } = self.budget;
        let is_positive =
            turns > 0 && tokens > 0 && seconds > 0 && usd > 0.0 && verify_seconds != Some(0);
        if is_positive { Ok(()) } else { Err("every [budget] must be more than 0".to_owned()) }
    }

    fn choice(&self, kind: SessionKind, phase: Phase) -> Option<&str> {
        let of_kind = self.choices.iter().filter(|(key, _)| from_key(key) == Ok(kind));
        let akin = self.choices.get("build").filter(|_| kind.is_studio());
        let own = of_kind.map(|(_, choice)| choice);
        let mut choices = own.chain(akin).chain(self.choices.get(DEFAULT));
        let name = choices.find_map(|choice| match choice {
            Choice::Model(name) => Some(name),
            Choice::ByPhase(phases) => {
                let own = phases.iter().find(|(key, _)| from_key(key) == Ok(phase));
                own.map(|(_, name)| name).or(phases.get(DEFAULT))
            }
        });
        name.map(String::as_str)
    }

    fn choice_for(&self, role: Reviewer) -> Option<&str> {
        let Choice::ByPhase(roles) = self.choices.get("review")? else { return None };
        roles.iter().find(|(key, _)| from_key(key) == Ok(role)).map(|(_, name)| name.as_str())
    }

    /// A provider of the user's own keeps its name.
    fn harness_of(&self, name: &str) -> Option<Harness> {
        let (first, model) = name.split_once('/')?;
        Harness::named(first)
            .filter(|_| !self.providers.contains_key(first) && !model.trim().is_empty())
    }

    fn provider_of<'a>(&self, name: &'a str) -> Checked<&'a str> {
        if let Some(harness) = self.harness_of(name) {
            return Ok(harness.provider().0);
        }
        match name.split_once('/').filter(|(_, model)| !model.trim().is_empty()) {
            Some((it, _)) if built_in(it).is_some() || self.providers.contains_key(it) => Ok(it),
            Some((it, _)) => Err(format!(
                "there is no provider `{it}`. Use `openai` or `anthropic`, or add [providers.{it}]"
            )),
            None => Err(format!("a model is named as provider/model, such as {OPENAI_DEFAULT}")),
        }
    }
}

struct BuiltIn {
    protocol: Protocol,
    url: &'static str,
    url_variable: &'static str,
    key_variable: &'static str,
}

fn built_in(provider: &str) -> Option<BuiltIn> {
    match provider {
        "openai" => Some(BuiltIn {
            protocol: Protocol::Responses,
            url: "https://api.openai.com/v1",
            url_variable: "OPENAI_BASE_URL",
            key_variable: "OPENAI_API_KEY",
        }),
        "anthropic" => Some(BuiltIn {
            protocol: Protocol::Messages,
            url: "https://api.anthropic.com",
            url_variable: "ANTHROPIC_BASE_URL",
            key_variable: "ANTHROPIC_API_KEY",
        }),
        _ => None,
    }
}

fn full_name(name: &str) -> &str {
    match name.trim() {
        "openai" => OPENAI_DEFAULT,
        name => name,
    }
}

fn from_key<T: DeserializeOwned>(key: &str) -> Checked<T> {
    T::deserialize(key.into_deserializer())
        .map_err(|fault: serde::de::value::Error| format!("under [use], {fault}"))
}

/// The errors leave the URL out, since it may hold a secret.
fn address(base: &str, protocol: Protocol) -> Checked<Url> {
    let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("the provider's URL must start with https:// or http://")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the provider's URL holds a password. Use `key_variable` instead".to_owned());
    }
    url.set_path(&format!("{}/{}", url.path().trim_end_matches('/'), protocol.path()));
    Ok(url)
}
