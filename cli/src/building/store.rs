//! Sessions that ran in a terminal. They are kept in the clone's git folder, and never committed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use reflex_git::Repo;
use reflex_schema::{MAX_SESSION_REPOSITORIES, Message, SavedWork, SessionKind};
use reflex_workflow::{Target, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const ID_CHARS: usize = 6;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub request: Message,
    pub repositories: Vec<Origin>,
    pub checkpoint: Option<Value>,
    /// What the person has said that `checkpoint` has not taken in.
    pub messages: Vec<Message>,
    /// Whether `reflex coverage` started it.
    #[serde(default)]
    pub is_coverage: bool,
}

/// Where a repository stood when the session began.
#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    name: String,
    /// Absent for the repository that holds the session, which may have been moved since.
    root: Option<PathBuf>,
    branch: Option<String>,
    commit: String,
}

pub(super) struct Store {
    pub id: String,
    dir: PathBuf,
}

impl Store {
    pub fn new(repo: &Repo, kind: SessionKind) -> Self {
        // Ids are short enough to type, and so one may come up twice.
        loop {
            let id = format!("{:0ID_CHARS$x}", fastrand::u32(..1 << (4 * ID_CHARS)));
            let store = Self { id, dir: folder(repo, kind) };
            if !store.path("json").exists() {
                return store;
            }
        }
    }

    /// The session with this id, or else the one that was saved last.
    pub fn find(repo: &Repo, kind: SessionKind, id: Option<&str>) -> Result<Option<Self>> {
        let dir = folder(repo, kind);
        let files = match fs::read_dir(&dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            files => files?,
        };
        let sessions = files.flatten().filter_map(|file| {
            let found = file.file_name().to_str()?.strip_suffix(".json")?.to_owned();
            let saved_at = file.metadata().and_then(|about| about.modified()).ok()?;
            id.is_none_or(|id| id == found).then_some((saved_at, found))
        });
        Ok(sessions.max().map(|(_, id)| Self { id, dir }))
    }

    /// Keeps every other process from running the session, until the file is dropped.
    pub fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.dir)
            .with_context(|| format!("cannot write to {}", self.dir.display()))?;
        let lock = File::create(self.path("lock"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "session {} is running. Type your follow-up there",
            self.id
        );
        Ok(lock)
    }

    pub fn read(&self) -> Result<Record> {
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(self.path("json"))?)?);
        read().with_context(|| format!("cannot read {}", self.path("json").display()))
    }

    pub fn write(&self, record: &Record) -> Result<()> {
        Ok(reflex_files::replace(&self.path("json"), &serde_json::to_vec(record)?)?)
    }

    pub fn path(&self, extension: &str) -> PathBuf {
        self.dir.join(format!("{}.{extension}", self.id))
    }
}

fn folder(repo: &Repo, kind: SessionKind) -> PathBuf {
    repo.private_dir().join(match kind {
        SessionKind::Build => "sessions".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    })
}

impl Record {
    pub fn new(request: Message, here: &Workspace, others: &[PathBuf]) -> Result<Self> {
        ensure!(
            others.len() < MAX_SESSION_REPOSITORIES,
            "a session works on at most {MAX_SESSION_REPOSITORIES} repositories"
        );
        let mut repositories = vec![Origin::of(&here.repo, None)?];
        for dir in others {
            let repo =
                Repo::discover(dir).with_context(|| format!("cannot use {}", dir.display()))?;
            let origin = Origin::of(&repo, Some(repo.root()))?;
            if repositories.iter().any(|known| known.name == origin.name) {
                bail!("two of the repositories are in a folder named {}. Rename one", origin.name);
            }
            repositories.push(origin);
        }
        Ok(Self {
            request,
            repositories,
            checkpoint: None,
            messages: Vec::new(),
            is_coverage: false,
        })
    }

    pub fn targets(&self, here: &Workspace) -> Result<Vec<Target>> {
        let target = |origin: &Origin| {
            let workspace = origin.root.as_deref().map_or(Ok(here.clone()), Workspace::local)?;
            let moved_on = origin.branch.as_ref().filter(|_| self.checkpoint.is_some());
            let tip = moved_on.map(|branch| workspace.repo.find(branch, "commit")).transpose()?;
            let trunk = tip.flatten().map_or_else(|| reflex_git::Oid::parse(&origin.commit), Ok)?;
            Ok(Target {
                name: origin.name.clone(),
                workspace,
                trunk,
                start: None,
                is_linked: false,
            })
        };
        self.repositories.iter().map(target).collect()
    }

    pub fn work(&self) -> Result<Vec<SavedWork>> {
        let work = self.checkpoint.as_ref().and_then(|it| it.get("work")).map(Vec::deserialize);
        Ok(work.transpose()?.unwrap_or_default())
    }
}

impl Origin {
    fn of(repo: &Repo, root: Option<&Path>) -> Result<Self> {
        let name = repo.root().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let commit =
            repo.head()?.with_context(|| format!("{name} has no commit yet. Make one first"))?;
        Ok(Self {
            name,
            root: root.map(Path::to_owned),
            branch: repo.branch()?,
            commit: commit.to_string(),
        })
    }
}
