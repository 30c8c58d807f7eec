//! `reflex learn --history`: the ranked list.

use console::style;
use reflex_workflow::count;
use reflex_workflow::learn::history::{History, Suggestion};

use crate::terminal::{plain, say};

pub(super) fn show(history: &History) {
    say(format!(
        "Read {}: {} by agents, {}.",
        count(history.commits, "commit"),
        history.agent_commits,
        count(history.follow_ups, "follow-up")
    ));
    if !history.has_pull_requests {
        say("A squashed pull request keeps its corrections in its own ref. To search those too:");
        say("  git fetch origin '+refs/pull/*/head:refs/pull/*/head'");
    }
    say("");
    if history.suggestions.is_empty() {
        say("No new correction was made twice or stated as a convention.");
    }
    for (rank, suggestion) in (1..).zip(&history.suggestions) {
        say(format!("{rank:>3}. {}", plain(&suggestion.candidate.rule.statement)));
        say(format!("     {}", style(support(suggestion)).dim()));
    }
}

fn support(found: &Suggestion) -> String {
    format!(
        "{} of {} in {}{}; latest {}",
        count(found.places, "place"),
        if found.corrects_agent { "an agent's code" } else { "a pull request's draft" },
        count(found.corrections, "commit"),
        if found.stated { ", stated as a convention" } else { "" },
        found.commit.short()
    )
}
