//! What the person at this clone has turned down, so that it is not offered unasked again.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reflex_git::{Oid, Repo};
use reflex_schema::Rule;
use sha2::{Digest, Sha256};

/// A line for each rule's checks, and for each correction of which nothing was kept.
#[derive(Default)]
pub struct Declined(HashSet<String>);

impl Declined {
    pub fn load(repo: &Repo) -> Self {
        let text = fs::read_to_string(file(repo)).unwrap_or_default();
        Self(text.lines().map(str::to_owned).collect())
    }

    pub fn add_rule(repo: &Repo, rule: &Rule) -> Result<()> {
        append(repo, &rule_line(rule))
    }

    pub fn add_correction(repo: &Repo, before: &Oid, after: &Oid) -> Result<()> {
        append(repo, &correction_line(before, after))
    }

    pub(super) fn has_rule(&self, rule: &Rule) -> bool {
        self.0.contains(&rule_line(rule))
    }

    pub(super) fn has_correction(&self, before: &Oid, after: &Oid) -> bool {
        self.0.contains(&correction_line(before, after))
    }
}

fn rule_line(rule: &Rule) -> String {
    let guidance = rule.checks.is_empty().then_some(&rule.statement);
    let meaning = serde_json::json!([rule.checks, rule.scope, guidance]);
    format!("rule {}", hex::encode(Sha256::digest(meaning.to_string())))
}

fn correction_line(before: &Oid, after: &Oid) -> String {
    format!("correction {before} {after}")
}

fn append(repo: &Repo, line: &str) -> Result<()> {
    let write = || {
        fs::create_dir_all(repo.private_dir())?;
        let mut file = OpenOptions::new().create(true).append(true).open(file(repo))?;
        file.write_all(format!("{line}\n").as_bytes())
    };
    write().with_context(|| format!("cannot write {}", file(repo).display()))
}

fn file(repo: &Repo) -> PathBuf {
    repo.private_dir().join("declined")
}
