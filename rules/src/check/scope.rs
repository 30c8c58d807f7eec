//! Which paths a rule covers.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use reflex_schema::Scope;

pub(crate) struct PathFilter {
    include: GlobSet,
    exclude: GlobSet,
}

impl PathFilter {
    pub fn new(scope: &Scope) -> Result<Self, String> {
        Ok(Self { include: glob_set(&scope.include)?, exclude: glob_set(&scope.exclude)? })
    }

    pub fn covers(&self, path: &str) -> bool {
        (self.include.is_empty() || self.include.is_match(path)) && !self.exclude.is_match(path)
    }
}

pub(super) fn glob_set(globs: &[String]) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for written in globs {
        if written.starts_with('!') {
            return Err(format!("`{written}` starts with `!`. List exceptions under `exclude`"));
        }
        if written.split('\\').skip(1).any(|after| after.starts_with(char::is_alphanumeric)) {
            return Err(format!("`{written}` has a `\\`. Separate folders with `/`"));
        }
        // Web frameworks have folders with names such as `[id]`.
        let literal = written.contains('[') && !written.contains(['\\', '!']);
        let literal = literal.then(|| spell_out(&written.replace('[', "\\[").replace(']', "\\]")));
        for glob in spell_out(written).into_iter().chain(literal.into_iter().flatten()) {
            let glob = GlobBuilder::new(&glob).literal_separator(true).build();
            set.add(glob.map_err(|error| format!("`{written}` is no glob: {}", error.kind()))?);
        }
    }
    set.build().map_err(|error| error.to_string())
}

/// The plain globs that a scope's entry stands for: what it names, and all that lies below.
pub(crate) fn spell_out(written: &str) -> Vec<String> {
    let written = written.trim();
    let glob = written.trim_start_matches("./").trim_matches('/');
    if matches!(glob, "" | "." | "**") {
        return vec!["**".to_owned()];
    }
    let at_any_depth = !written.contains('/') && glob.contains(['*', '?']);
    let glob = if at_any_depth { format!("**/{glob}") } else { glob.to_owned() };
    let name = glob.rsplit('/').next().unwrap_or_default();
    let names_only_files = name == "**" || (name.contains('*') && name.contains('.'));
    if names_only_files { vec![glob] } else { vec![format!("{glob}/**"), glob] }
}
