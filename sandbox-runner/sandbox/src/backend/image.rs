//! Getting the image that containers start from.

use std::path::Path;

use reflex_git::{Oid, Repo};
use sha2::{Digest, Sha256};

use super::container::{Container, ask};
use crate::scratch::Scratch;
use crate::{Error, Result};

const DEFAULT_DOCKERFILE: &str = include_str!("../../default.Dockerfile");

/// An image that a repository asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Image {
    Named(String),
    /// Both paths are from the top of the repository.
    Built {
        dockerfile: String,
        context: String,
    },
}

pub fn default_name() -> String {
    local_name(DEFAULT_DOCKERFILE)
}

impl Container {
    /// The id of the image, if the engine has it.
    pub fn image_id(&self) -> Option<String> {
        ask(self.command().args(["image", "inspect", "--format={{.Id}}", "--", &self.image])).ok()
    }

    /// Builds the default image, or pulls the named one.
    pub fn fetch_image(&self) -> Result<()> {
        if self.image != default_name() {
            return self.obtain(self.command().args(["pull", "--", &self.image]));
        }
        let context = Scratch::new()?;
        let dockerfile = context.path().join("Dockerfile");
        std::fs::write(&dockerfile, DEFAULT_DOCKERFILE)?;
        self.build(&dockerfile, context.path())
    }

    /// Switches to a repository's `image`, which is pulled or built from `tree` if need be.
    pub fn adopt(&mut self, image: &Image, repo: &Repo, tree: &Oid) -> Result<()> {
        let (dockerfile, context) = match image {
            Image::Named(name) => {
                self.image = name.clone();
                // The engine would read `oci-archive:/path` and the like as files of the host.
                let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
                let transports = [
                    "dir",
                    "oci",
                    "oci-archive",
                    "docker-archive",
                    "docker-daemon",
                    "containers-storage",
                    "sif",
                    "tarball",
                ];
                let has_transport =
                    name.split_once(':').is_some_and(|(first, _)| transports.contains(&first));
                if has_transport || !name.chars().all(is_plain) {
                    return Err(Error::unavailable(
                        format!("{name:?} is not an image's name"),
                        "Write it as registry/name:tag",
                    ));
                }
                return if self.image_id().is_some() { Ok(()) } else { self.fetch_image() };
            }
            Image::Built { dockerfile, context } => (dockerfile, context),
        };
        let missing = |path| {
            Error::unavailable(
                format!("the repository has no `{path}` to build its image from"),
                "Commit it, or correct its path",
            )
        };
        let recipe = repo.read_file(tree, dockerfile)?.ok_or_else(|| missing(dockerfile))?;
        let files =
            repo.git("rev-parse").args(["--quiet", "--verify", &format!("{tree}:{context}")]);
        let files = Oid::parse(&files.text_if_found()?.ok_or_else(|| missing(context))?)?;
        self.image = local_name(&format!("{files}{}", String::from_utf8_lossy(&recipe)));
        if self.image_id().is_some() {
            return Ok(());
        }
        let scratch = Scratch::new()?;
        let (file, folder) = (scratch.path().join("Dockerfile"), scratch.folder("context")?);
        std::fs::write(&file, recipe)?;
        repo.export(&files, &folder)?;
        self.build(&file, &folder)
    }

    fn build(&self, dockerfile: &Path, context: &Path) -> Result<()> {
        self.obtain(
            self.command()
                .args(["build", "--tag", &self.image, "--file"])
                .args([dockerfile, context]),
        )
    }

    fn obtain(&self, command: &mut std::process::Command) -> Result<()> {
        ask(command).map(drop).map_err(|complaint| {
            let last_lines =
                &complaint[complaint.ceil_char_boundary(complaint.len().saturating_sub(2000))..];
            let advice =
                "Check the name or the Dockerfile, and that the engine reaches its registry";
            Error::unavailable(
                format!("the image {} is not to be had ({last_lines})", self.image),
                advice,
            )
        })
    }
}

fn local_name(content: &str) -> String {
    format!("localhost/reflex-sandbox:{}", hex::encode(&Sha256::digest(content)[..8]))
}
