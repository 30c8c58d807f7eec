//! Finding and reading the user's or operator's settings. An error is a clause about the file.

use std::env;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, Xdg};
use serde::de::DeserializeOwned;

const MAX_BYTES: usize = 1 << 20;

/// Reflex's folder among the user's settings, if they have a home.
pub fn config_folder() -> Option<PathBuf> {
    // A relative folder would be found in whichever repository Reflex runs in.
    Some(Xdg::new().ok()?.config_dir().join("reflex")).filter(|folder| folder.is_absolute())
}

pub struct SettingsFile {
    pub name: &'static str,
    /// The variable that may name another file in its place.
    pub variable: &'static str,
}

impl SettingsFile {
    pub fn path(&self) -> PathBuf {
        let usual = || config_folder().unwrap_or("/etc/reflex".into()).join(self.name);
        self.named().unwrap_or_else(usual)
    }

    /// A missing file is empty, unless it was named.
    pub fn read(&self) -> Result<String, String> {
        let mut bytes = Vec::new();
        let file = File::open(self.path()).map(|file| file.take(MAX_BYTES as u64 + 1));
        match file.and_then(|mut file| file.read_to_end(&mut bytes)) {
            Err(error) if error.kind() != ErrorKind::NotFound || self.named().is_some() => {
                Err(format!("the file cannot be read ({error})"))
            }
            _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    fn named(&self) -> Option<PathBuf> {
        env::var_os(self.variable).filter(|path| !path.is_empty()).map(PathBuf::from)
    }
}

pub fn parse_settings<T: DeserializeOwned>(toml: &str) -> Result<T, String> {
    if toml.len() > MAX_BYTES {
        return Err(format!("the file is larger than {} MiB", MAX_BYTES >> 20));
    }
    let text = toml.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // Not the error's own text, which quotes the line and so perhaps a key.
    toml::from_str(&text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        format!("in line {line}, {}", error.message())
    })
}
