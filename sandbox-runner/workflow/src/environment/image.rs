//! The image that a repository asks for: in its config, or else in its dev container.

use reflex_git::{Oid, Repo};
use reflex_sandbox::{Error, Image, Result};
use serde::Deserialize;

use super::projects::split;
use crate::config::Config;

const DEV_CONTAINERS: [&str; 2] = [".devcontainer/devcontainer.json", ".devcontainer.json"];

/// Its mounts, arguments, features and commands are not read: they would widen the sandbox.
#[derive(Deserialize)]
struct DevContainer {
    image: Option<String>,
    build: Option<Build>,
}

#[derive(Deserialize)]
struct Build {
    dockerfile: String,
    #[serde(default)]
    context: String,
}

pub fn find(repo: &Repo, tree: &Oid, config: &Config) -> Result<Option<Image>> {
    if let Some(dockerfile) = &config.dockerfile {
        return Ok(Some(Image::Built {
            dockerfile: dockerfile.as_str().to_owned(),
            context: String::new(),
        }));
    }
    if let Some(name) = &config.image {
        return Ok(Some(Image::Named(name.clone())));
    }
    for path in DEV_CONTAINERS {
        if let Some(content) = repo.read_file(tree, path)? {
            let invalid = |fault| Error::Settings { origin: path.to_owned(), fault };
            return of_dev_container(split(path).0, &String::from_utf8_lossy(&content))
                .map_err(invalid);
        }
    }
    Ok(None)
}

fn of_dev_container(dir: &str, text: &str) -> std::result::Result<Option<Image>, String> {
    let parsed = jsonc_parser::parse_to_serde_value(
        text.trim_start_matches('\u{feff}'),
        &Default::default(),
    );
    let DevContainer { image, build } = parsed.map_err(|error| error.to_string())?;
    let Some(Build { dockerfile, context }) = build else { return Ok(image.map(Image::Named)) };
    Ok(Some(Image::Built {
        dockerfile: resolve(dir, &dockerfile)?,
        context: resolve(dir, &context)?,
    }))
}

/// `path`, which is given from `dir`, from the top of the repository.
fn resolve(dir: &str, path: &str) -> std::result::Result<String, String> {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(path.split('/')).filter(|part| !["", "."].contains(part)) {
        match part {
            ".." => drop(parts.pop().ok_or(format!("{path:?} leads out of the repository"))?),
            _ => parts.push(part),
        }
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dev_container_names_only_files_of_the_repository() {
        let read = |build: &str| {
            of_dev_container(
                ".devcontainer",
                &format!("\u{feff}// Ours\r\n{{ \"mounts\": [], \"build\": {{ {build}, }}, }}"),
            )
        };
        let built =
            Image::Built { dockerfile: ".devcontainer/Dockerfile".into(), context: "".into() };
        assert_eq!(read(r#""dockerfile": "Dockerfile", "context": "..""#), Ok(Some(built)));
        assert!(
            read(r#""dockerfile": "Dockerfile", "context": "../..""#)
                .unwrap_err()
                .contains("leads out")
        );
    }
}
