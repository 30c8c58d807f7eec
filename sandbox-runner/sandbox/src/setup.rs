//! Installing a project's dependencies once, for many sessions.
//!
//! Set-up runs in a session of its own, which alone may reach package registries. Its dependency
//! folders and its home folder are then kept, and every later session gets its own view of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use reflex_git::{Oid, Repo};
use sha2::{Digest, Sha256};

use crate::mount::{Mount, first_link};
use crate::scratch::{self, Scratch};
use crate::{
    Access, CACHE_DIR, Error, HostPattern, Registry, Result, Sandbox, Task, Toolchains, Workspace,
};

const KEPT_RESULTS: usize = 8;
const SHOWN_OUTPUT_BYTES: usize = 4 << 10;

pub struct SetUp<'a> {
    pub repo: &'a Repo,
    /// The version that the steps run on.
    pub tree: &'a Oid,
    /// Whoever gives the same steps and the same `inputs` shares the result, so `tree` must be
    /// trusted by all of them. For any other tree, name the tree itself here.
    pub inputs: &'a str,
    pub steps: &'a [Step],
    pub only_hosts: Option<&'a [HostPattern]>,
    /// Results are kept here. It belongs to one repository, and may be deleted when not in use.
    pub cache_dir: &'a Path,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// What a person would call it.
    pub label: String,
    pub task: Task,
    pub registries: Vec<Registry>,
    /// The names of the untracked folders to keep, wherever they are beside tracked files.
    pub keep: Vec<String>,
}

impl Sandbox {
    /// `toolchains` with what `set_up` installs. `progress` hears each step and each refusal.
    pub fn set_up(
        &self,
        set_up: &SetUp,
        toolchains: &Toolchains,
        progress: &dyn Fn(&str),
    ) -> Result<Toolchains> {
        let cache = scratch::private(set_up.cache_dir)?;
        let steps: Vec<_> = set_up
            .steps
            .iter()
            .map(|s| (&s.task.argv, &s.task.dir, &s.task.env, &s.keep))
            .collect();
        let key = (
            env!("CARGO_PKG_VERSION"),
            set_up.inputs,
            steps,
            self.fingerprint(),
            toolchains.fingerprint(),
        );
        let entry = cache.join(hex::encode(&Sha256::digest(format!("{key:?}"))[..16]));

        let in_use = File::create(entry.with_extension("used"))?;
        in_use.lock_shared()?;
        in_use.set_modified(SystemTime::now())?;
        let turn = File::create(entry.with_extension("turn"))?;
        turn.lock()?;
        if !entry.exists() {
            let workspace = Workspace::within(Scratch::within(&cache.join("unfinished"))?);
            let workspace = workspace.with_tree(set_up.repo, set_up.tree, toolchains)?;
            keep(&self.install(set_up, workspace, progress)?, set_up, &entry)?;
            prune(&cache)?;
        }

        let list = fs::read(entry.join("places"))?;
        let places = list.split(|&byte| byte == 0).filter(|place| !place.is_empty());
        let places = places.map(|place| toolchains.root().join(OsStr::from_bytes(place)));
        let targets = [toolchains.home()].into_iter().chain(places).zip(0..);
        let mounts = targets
            .map(|(target, number)| Mount::layers(vec![entry.join(format!("{number}"))], target));
        Ok(toolchains.with_set_up(mounts, in_use))
    }

    fn install(
        &self,
        set_up: &SetUp,
        workspace: Workspace,
        progress: &dyn Fn(&str),
    ) -> Result<Workspace> {
        let registries = set_up.steps.iter().flat_map(|step| step.registries.iter().copied());
        let access = Access {
            set_up: Some(registries.collect()),
            only_hosts: set_up.only_hosts.map(<[_]>::to_vec),
            ..Access::default()
        };
        let session = self.start(workspace, &access)?;
        // Downloads that are of no use once they are unpacked stay out of the home folder.
        let caches = ["PIP_CACHE_DIR", "UV_CACHE_DIR", "npm_config_cache"];
        session.export(caches.map(|name| (name.to_owned(), format!("{CACHE_DIR}/{name}"))));
        for step in set_up.steps {
            progress(&format!("Setting up: {}", step.label));
            let outcome = session.run(&step.task)?;
            let refusals: Vec<_> = session.refusals().iter().map(ToString::to_string).collect();
            refusals.iter().for_each(|refusal| progress(refusal));
            if !outcome.succeeded() {
                let output = outcome.output.trim();
                let output = &output
                    [output.ceil_char_boundary(output.len().saturating_sub(SHOWN_OUTPUT_BYTES))..];
                let output = [output]
                    .into_iter()
                    .chain(refusals.iter().map(String::as_str))
                    .collect::<Vec<_>>()
                    .join("\n");
                return Err(Error::SetUp {
                    step: step.label.clone(),
                    ending: outcome.ending().to_owned(),
                    output,
                });
            }
        }
        Ok(session.into_workspace())
    }
}

/// Moves the home folder and the dependency folders to `entry`, all at once.
fn keep(workspace: &Workspace, set_up: &SetUp, entry: &Path) -> Result<()> {
    let [files, home] = workspace.first_folders();
    let tracked = set_up.repo.entries(set_up.tree, &[])?;
    let mut folders: BTreeSet<_> =
        tracked.iter().flat_map(|file| Path::new(&file.path).ancestors().skip(1)).collect();
    folders.insert(Path::new(""));
    let names: BTreeSet<_> = set_up.steps.iter().flat_map(|step| &step.keep).collect();
    let mut places: Vec<PathBuf> =
        folders.iter().flat_map(|dir| names.iter().map(|name| dir.join(name))).collect();
    places.retain(|place| {
        !folders.contains(&**place)
            && files.join(place).is_dir()
            && first_link(&files, place).is_none()
    });

    places.sort();
    places.dedup_by(|inner, outer| inner.starts_with(outer));

    let result = workspace.scratch.folder("result")?;
    let sources = [home].into_iter().chain(places.iter().map(|place| files.join(place)));
    for (source, number) in sources.zip(0..) {
        fs::rename(source, result.join(format!("{number}")))?;
    }
    let list: Vec<_> = places.iter().map(|place| place.as_os_str().as_bytes()).collect();
    fs::write(result.join("places"), list.join(&0))?;
    Ok(fs::rename(result, entry)?)
}

/// Removes the results that were used least lately, unless a session has them now.
fn prune(cache: &Path) -> io::Result<()> {
    let dated = |entry: fs::DirEntry| {
        let marker = File::open(entry.path().with_extension("used")).ok()?;
        entry.file_type().ok()?.is_dir().then_some(())?;
        Some((Reverse(marker.metadata().ok()?.modified().ok()?), entry.path(), marker))
    };
    let mut results: Vec<_> = fs::read_dir(cache)?.flatten().filter_map(dated).collect();
    results.sort_by_key(|(time, ..)| *time);
    for (_, path, marker) in results.iter().skip(KEPT_RESULTS) {
        if marker.try_lock().is_ok() {
            // Moved first, so that a result is never seen half removed.
            let bin = Scratch::within(&cache.join("unfinished"))?;
            fs::rename(path, bin.path().join("old"))?;
        }
    }
    Ok(())
}
