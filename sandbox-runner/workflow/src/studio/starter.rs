//! The files that a prototype starts with.

use anyhow::Result;
use reflex_git::{EntryKind, Oid, Repo, TreeEdit};

/// Where a repository keeps a starter of the team's own.
pub(super) const TEAM_FOLDER: &str = ".reflex/prototype";

const BUILT_IN: [(&str, &str); 5] = [
    ("AGENTS.md", include_str!("starter/instructions.md")),
    ("index.html", include_str!("starter/index.html")),
    ("app.js", include_str!("starter/app.js")),
    ("design/tokens.css", include_str!("starter/tokens.css")),
    ("design/components.css", include_str!("starter/components.css")),
];

pub(super) fn tree(repo: &Repo, trunk: &Oid) -> Result<Oid> {
    let own = repo.git("ls-tree").args(["-d", "--object-only", trunk.as_str(), "--", TEAM_FOLDER]);
    if let Ok(tree) = Oid::parse(&own.text()?) {
        return Ok(tree);
    }
    let file = |(path, text): (&str, &str)| TreeEdit {
        path: path.to_owned(),
        content: Some((EntryKind::File, text.into())),
    };
    Ok(repo.edit_tree(&repo.empty_tree()?, &BUILT_IN.map(file))?)
}
