//! What `spin.toml` grants its one component.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
struct Manifest {
    variables: HashMap<String, Variable>,
    trigger: HashMap<String, [Trigger; 1]>,
    component: HashMap<String, Grants>,
}

#[derive(Deserialize)]
struct Variable {
    default: Option<String>,
}

#[derive(Deserialize)]
struct Trigger {
    route: String,
    component: String,
}

/// A key that is not known here is refused, since Spin would act on it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grants {
    pub source: PathBuf,
    pub sqlite_databases: Vec<String>,
    pub key_value_stores: Vec<String>,
    pub allowed_outbound_hosts: Vec<String>,
    pub variables: HashMap<String, String>,
    #[serde(rename = "build")]
    _build: IgnoredAny,
}

impl Grants {
    pub fn read(path: &Path) -> Result<Self> {
        let Manifest { variables, trigger, mut component } =
            toml::from_str(&fs::read_to_string(path)?)?;
        let [trigger] = trigger.get("http").context("there is no HTTP trigger")?;
        ensure!(trigger.route == "/...", "the route must take every path");
        let mut grants = component.remove(&trigger.component).context("no such component")?;
        grants.source = path.with_file_name(&grants.source);
        for template in grants.variables.values_mut().chain(&mut grants.allowed_outbound_hosts) {
            if let Some(name) = template.strip_prefix("{{ ").and_then(|it| it.strip_suffix(" }}")) {
                let declared = variables.get(name).with_context(|| format!("{name} is unknown"))?;
                let given = env::var(format!("SPIN_VARIABLE_{}", name.to_uppercase())).ok();
                let value = given.or_else(|| declared.default.clone());
                *template = value.with_context(|| format!("{name} has no value"))?;
            }
        }
        Ok(grants)
    }
}
