//! The part of `reflex doctor` that tries this machine's context sources.

use console::style;
use reflex_schema::{Role, SourceStatus};
use reflex_workflow::context::Sources;

use crate::terminal::{plain, say};

/// Says whether all of them work.
pub fn check() -> bool {
    let found = match Sources::load() {
        Ok(sources) => sources.test(),
        Err(error) => {
            say(format!("\n{} {}", style("✗").red(), plain(&format!("{error:#}"))));
            return false;
        }
    };
    let none = if found.is_empty() { " (none)" } else { "" };
    say(format!("\nContext sources: {}{none}", Sources::path().display()));
    for SourceStatus { name, service, readers, kinds, works, detail } in &found {
        let mark = if *works { style("✓").green() } else { style("✗").red() };
        say(format!("{mark} {name} ({service}): {}", plain(detail)));
        let kinds: Vec<_> = kinds.iter().map(|kind| format!("{kind:?}")).collect();
        say(match (kinds.join(", "), *readers) {
            _ if kinds.is_empty() => "  No kind of session gets it. Name some in `kinds`.".into(),
            (kinds, Role::ANYONE) => format!("  For {kinds}; anyone may see what it holds"),
            (kinds, role) => format!("  For {kinds}; from the role {} up", role.id()),
        });
    }
    found.iter().all(|source| source.works)
}
