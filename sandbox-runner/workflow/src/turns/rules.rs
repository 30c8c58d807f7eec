//! The rules that an agent is held to. It can add to them, but take none away.

use anyhow::Result;
use reflex_git::{Oid, Repo};
use reflex_rules::memory::Memory;
use reflex_rules::{Checker, RuleSet, Scan};

use super::wiring::{CLAUDE_HOOKS, CODEX_HOOKS};

/// What decides how a turn is checked, and so must not change unseen.
const GATE_PATHS: [&str; 6] = [
    ".reflex/rules",
    ".reflex/config.toml",
    CLAUDE_HOOKS,
    ".claude/settings.local.json",
    CODEX_HOOKS,
    ".codex/config.toml",
];

/// The rules of the working tree and of `head`.
pub(super) fn load(repo: &Repo, head: Option<&Oid>) -> reflex_rules::Result<RuleSet> {
    Scan { base: head.cloned(), ..Scan::everything(repo, None) }.own_and_base_rules()
}

/// The parts of the gate that differ between two trees.
pub(super) fn changed(repo: &Repo, before: &Oid, after: &Oid) -> Result<Vec<String>> {
    let diff = repo.git("diff-tree").args(["-r", "-z", "--name-only"]);
    Ok(diff.args([before.as_str(), after.as_str(), "--"]).args(GATE_PATHS).fields()?)
}

/// `known` and the rules of each of `trees` that can be read.
pub(super) fn joined(repo: &Repo, known: Option<&Checker>, trees: &[&Oid]) -> Result<Checker> {
    let mut rules = known.map(|checker| checker.rules().to_vec()).unwrap_or_default();
    for memory in trees.iter().filter_map(|tree| Memory::in_tree(repo, tree).ok()) {
        for rule in memory.rules() {
            if !rules.contains(rule) && Checker::new(std::slice::from_ref(rule)).is_ok() {
                rules.push(rule.clone());
            }
        }
    }
    Ok(Checker::new(&rules)?)
}
