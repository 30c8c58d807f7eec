//! A branch's description. The host writes it, and the agent's words appear only as a quotation.

use std::fmt::{self, Display, Formatter};

use reflex_agent::Spent;
use reflex_git::TreeChange;
use reflex_rules::markdown::{as_text, code_span};
use reflex_schema::{CheckResult, Outcome};

use super::state::State;

/// Together these keep it under the 65,536 characters that GitHub takes.
const QUOTED_BYTES: usize = 6_000;
const LIST_BYTES: usize = 4_000;
const CONFIDENTIAL: &str = "The agent read sources that are for members only, so its account and \
                            the review's findings are in the session and not here.";

pub(super) struct Description<'a> {
    pub state: &'a State,
    pub plan_heading: Option<&'a str>,
    pub accounts: &'a [String],
    pub draft_reasons: &'a [String],
    /// Markdown already, and of bounded length.
    pub concerns: &'a [String],
    pub checks: &'a [CheckResult],
    pub changes: &'a [TreeChange],
    /// The other repositories in which the session has a branch.
    pub siblings: Vec<&'a str>,
    pub isolation: &'a str,
    pub spent: Spent,
    /// The context sources that could not be read.
    pub gaps: Vec<String>,
    /// Whether the agent's words are left out.
    pub is_confidential: bool,
}

impl Display for Description<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        list(f, "Draft: not ready to merge", self.draft_reasons.iter().map(|why| as_text(why)))?;
        quote(f, "Request", &self.state.requests)?;
        if self.is_confidential {
            writeln!(f, "{CONFIDENTIAL}\n")?;
        } else {
            if let Some(heading) = self.plan_heading.filter(|_| !self.state.plan.is_empty()) {
                quote(f, heading, std::slice::from_ref(&self.state.plan))?;
            }
            quote(f, "The agent's account", self.accounts)?;
            list(f, "Could not be read", self.gaps.iter().map(|gap| as_text(gap)))?;
        }
        if !self.concerns.is_empty() {
            writeln!(f, "## Needs your judgment\n\n- {}\n", self.concerns.join("\n- "))?;
        }
        list(f, "Goes with this branch in", self.siblings.iter().map(|name| code_span(name)))?;
        list(f, "Checks", self.checks.iter().map(check))?;
        list(f, "Changed", self.changes.iter().map(change))?;
        list(f, "The agent read", self.state.read.iter().map(|path| code_span(path)))?;
        if !self.is_confidential {
            list(f, "The agent ran", self.state.ran.iter().map(|command| code_span(command)))?;
        }
        writeln!(
            f,
            "Built by Reflex: {}. The checks are the base commit's, and ran in a fresh sandbox ({}).",
            self.spent, self.isolation
        )
    }
}

fn check(check: &CheckResult) -> String {
    let outcome = match check.outcome {
        Outcome::Passed => "Passed",
        Outcome::Failed => "**Failed**",
        Outcome::NotRun => "**Not run**",
    };
    let name = code_span(check.command.as_ref().unwrap_or(&check.name));
    format!("{outcome}: {name}. {}", as_text(&check.summary))
}

fn change(change: &TreeChange) -> String {
    let path = code_span(change.path());
    match (&change.before, &change.after) {
        (None, _) => format!("{path} (new)"),
        (_, None) => format!("{path} (deleted)"),
        (Some(old), _) if old.path != change.path() => {
            format!("{path} (was {})", code_span(&old.path))
        }
        _ => path,
    }
}

fn list(
    f: &mut Formatter,
    heading: &str,
    items: impl ExactSizeIterator<Item = String>,
) -> fmt::Result {
    let all = items.len();
    if all == 0 {
        return Ok(());
    }
    writeln!(f, "## {heading}\n")?;
    let mut bytes = 0;
    for (listed, item) in items.enumerate() {
        bytes += item.len() + 3;
        if bytes > LIST_BYTES {
            writeln!(f, "- And {} more.", all - listed)?;
            break;
        }
        writeln!(f, "- {item}")?;
    }
    writeln!(f)
}

/// Paragraphs, bullets and code spans survive. Links, images, HTML and mentions become text.
fn quote(f: &mut Formatter, heading: &str, texts: &[String]) -> fmt::Result {
    let line = |line: &str| match line.trim_start().strip_prefix("- ") {
        Some(item) => format!("> - {}", as_text(item)),
        None => format!("> {}", as_text(line)).trim_end().to_owned(),
    };
    let quoted = texts.iter().flat_map(|text| text.trim().lines().map(line).chain([String::new()]));
    writeln!(f, "## {heading}\n")?;
    let mut bytes = 0;
    for line in quoted {
        bytes += line.len() + 1;
        if bytes > QUOTED_BYTES {
            return writeln!(f, "\nThe rest is in the session.\n");
        }
        writeln!(f, "{line}")?;
    }
    Ok(())
}
