//! Finding the projects in a repository by their manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use reflex_git::{Entry, Repo, Result};

/// Projects in these folders are other people's, or input for tests.
const NOT_OURS: [&str; 8] = [
    "__fixtures__",
    "examples",
    "fixtures",
    "node_modules",
    "site-packages",
    "testdata",
    "third_party",
    "vendor",
];
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub const PYTHON_MANIFESTS: [&str; 4] =
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
pub const NODE_LOCKFILES: [&str; 4] =
    ["pnpm-lock.yaml", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock"];
pub const GRADLE_MANIFESTS: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
/// The installed Gradle, or else the project's wrapper, which has to download one.
pub const GRADLE: &str = r#""$(command -v gradle || echo ./gradlew)" --no-daemon --console=plain"#;

/// The regular files that are the repository's own.
pub struct Files<'a>(pub Vec<&'a Entry>);

impl<'a> Files<'a> {
    pub fn new(entries: &'a [Entry]) -> Self {
        let ours = |file: &&Entry| {
            file.kind.is_file() && !file.path.split('/').any(|part| NOT_OURS.contains(&part))
        };
        Self(entries.iter().filter(ours).collect())
    }

    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = &'a Entry> {
        self.0.iter().copied().filter(move |file| names.contains(&split(&file.path).1))
    }

    pub fn dirs_with(&self, names: &[&str]) -> BTreeSet<&'a str> {
        self.named(names).map(|file| split(&file.path).0).collect()
    }

    /// The text of the files with these names, by folder and name.
    pub fn read(
        &self,
        repo: &Repo,
        names: &[&str],
    ) -> Result<BTreeMap<(&'a str, &'a str), String>> {
        let (files, mut texts): (Vec<_>, _) = (self.named(names).collect(), BTreeMap::new());
        repo.read_blobs(
            files.iter().map(|file| &file.oid),
            MAX_MANIFEST_BYTES,
            |position, content| {
                let text =
                    String::from_utf8_lossy(&content).trim_start_matches('\u{feff}').to_owned();
                texts.insert(split(&files[position].path), text);
            },
        )?;
        Ok(texts)
    }
}

/// A path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Those of `dirs` that lie in none of the others.
pub fn outermost(dirs: BTreeSet<&str>) -> BTreeSet<&str> {
    let is_inner = |dir: &str| {
        let mut above = Path::new(dir).ancestors().skip(1).filter_map(Path::to_str);
        above.any(|outer| dirs.contains(outer))
    };
    dirs.iter().copied().filter(|dir| !is_inner(dir)).collect()
}

/// "npm ci", or "npm ci in web".
pub fn label(command: &str, dir: &str) -> String {
    if dir.is_empty() { command.to_owned() } else { format!("{command} in {dir}") }
}
