//! Telling from a repository's files how its application is started.

use std::path::Path;

use anyhow::Result;
use reflex_git::{Oid, Repo};
use serde_json::Value;

use super::Launch;
use crate::environment::projects::Files;

/// In order of preference, among those in one folder.
const SIGNS: [&str; 3] = ["package.json", "manage.py", "Procfile"];
const SCRIPTS: [&str; 3] = ["dev", "start", "serve"];
/// A library's `dev` script often only compiles.
const COMPILERS: [&str; 5] = ["tsc", "tsup", "rollup", "babel", "unbuild"];
const PORT: u16 = 8000;
const DJANGO: &str = "python3 manage.py migrate && python3 manage.py runserver $PORT";
const STATIC: &str = "python3 -m http.server $PORT";

/// The one that is nearest to the top of the folder `within`.
pub fn launch(repo: &Repo, tree: &Oid, within: &str) -> Result<Option<Launch>> {
    let entries = repo.entries(tree, &[])?;
    let files = Files::new(&entries);
    let signs = files.read(repo, &SIGNS)?;
    let inside = signs.iter().filter(|((dir, _), _)| Path::new(dir).starts_with(within));
    let found = inside.filter_map(|(&(dir, name), text)| {
        let depth = dir.split_terminator('/').count();
        Some(((depth, SIGNS.iter().position(|sign| *sign == name)), dir, command(name, text)?))
    });
    let nearest = found.min_by_key(|(rank, ..)| *rank).map(|(_, dir, command)| (dir, command));
    let is_site = files.dirs_with(&["index.html"]).contains(within);
    let site = is_site.then(|| (within, (STATIC.to_owned(), Some(PORT))));
    Ok(nearest.or(site).map(|(dir, (command, port))| Launch { dir: dir.to_owned(), command, port }))
}

/// A script gets no `PORT`: it may start several servers, which know each other's usual ports.
fn command(name: &str, text: &str) -> Option<(String, Option<u16>)> {
    match name {
        "package.json" => {
            let package: Value = serde_json::from_str(text).ok()?;
            let serves = |script: &&str| {
                let program = package["scripts"][*script].as_str().unwrap_or_default();
                program.split_whitespace().next().is_some_and(|it| !COMPILERS.contains(&it))
            };
            Some((format!("npm run {}", SCRIPTS.into_iter().find(serves)?), None))
        }
        "manage.py" => text.contains("django").then(|| (DJANGO.to_owned(), Some(PORT))),
        _ => {
            let web = text.lines().find_map(|line| line.trim().strip_prefix("web:"))?;
            Some((web.trim().to_owned(), Some(PORT)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::command;

    #[test]
    fn only_what_serves_is_an_application() {
        for (name, text, expected) in [
            ("package.json", r#"{"scripts":{"start":"a","dev":"vite"}}"#, Some("npm run dev")),
            ("package.json", r#"{"scripts":{"dev":"tsc -w","start":"a"}}"#, Some("npm run start")),
            ("package.json", r#"{"scripts":{"test":"jest"}}"#, None),
            ("package.json", "[", None),
            ("manage.py", "import click", None),
            ("Procfile", "worker: rq\r\n web:  gunicorn shop \r\n", Some("gunicorn shop")),
        ] {
            assert_eq!(command(name, text).map(|found| found.0).as_deref(), expected, "{text}");
        }
    }
}
