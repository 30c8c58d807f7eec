//! The files through which `reflex init` connects the agents.

use reflex_rules::memory::is_memory_path;

pub const CLAUDE_HOOKS: &str = ".claude/settings.json";
pub const CODEX_HOOKS: &str = ".codex/hooks.json";
pub const CLAUDE_SKILL: &str = ".claude/skills/reflex-learn/SKILL.md";
pub const CODEX_SKILL: &str = ".agents/skills/reflex-learn/SKILL.md";

/// Whether a change to `path` can be part of a correction. One that Reflex writes cannot.
pub(crate) fn can_teach(path: &str) -> bool {
    !is_memory_path(path) && ![CLAUDE_HOOKS, CODEX_HOOKS, CLAUDE_SKILL, CODEX_SKILL].contains(&path)
}
