//! A review, for the terminal.

use console::style;
use reflex_schema::{CriterionState, FindingVerdict, Review, ReviewFinding, Severity};

use crate::terminal::{first_few, plain, say};

pub(super) fn review(review: &Review) {
    let with = |verdict| review.findings.iter().filter(move |it| it.verdict == verdict);
    review.survivors().for_each(|finding| in_full(finding, "confirmed"));
    review.open.iter().for_each(|finding| in_full(finding, "still open"));
    with(FindingVerdict::Unverified).for_each(|finding| in_full(finding, "not verified"));

    let line = |it: &ReviewFinding| format!("{}  {}", plain(&it.place()), plain(&it.problem));
    let explained = |it| format!("{}\n    {}", line(it), style(plain(&it.reason)).dim());
    let minor = review.findings.iter().filter(|it| it.stands() && !it.is_serious());
    let criteria = review.criteria.iter().map(|it| {
        let mark = match it.state {
            CriterionState::Met => style("met    ").green(),
            CriterionState::Unmet => style("unmet  ").red(),
            CriterionState::Unclear => style("unclear").yellow(),
        };
        format!("{mark}  {}\n           {}", plain(&it.text), style(plain(&it.reason)).dim())
    });
    let discarded = with(FindingVerdict::Refuted).chain(with(FindingVerdict::Unfounded));
    section("Acceptance criteria", criteria.collect());
    section("Minor", first_few(minor.map(line)));
    section("Fixed", first_few(review.fixed.iter().map(line)));
    section("Refuted", first_few(discarded.map(explained)));
    section("Incomplete", review.gaps.iter().map(|gap| plain(gap)).collect());

    let headline = style(review.headline()).bold();
    say(format!("\n{}", if review.is_clean() { headline.green() } else { headline.red() }));
    if review.serious().next().is_some() {
        say(style("Fix them and review again, or dismiss one with `reflex review --dismiss ID`.")
            .dim());
    }
}

fn in_full(finding: &ReviewFinding, state: &str) {
    let severity = style(format!("{:?}", finding.severity)).bold();
    let severity =
        if finding.severity == Severity::Critical { severity.red() } else { severity.yellow() };
    let source = finding.rule.as_ref().map(|rule| format!("rule {}", plain(rule)));
    let source = source.or(finding.reviewer.map(|it| it.title().to_owned())).unwrap_or_default();
    let about = style(format!("{source} · {state} · {}", finding.id)).dim();
    say(format!("\n{severity} {}  {about}", plain(&finding.place())));
    say(format!("  {}", plain(&finding.problem)));
    for (number, code) in
        finding.line.into_iter().flat_map(|first| first..).zip(finding.quote.lines())
    {
        let gutter = format!("{number:>6} {}", if finding.removed { '-' } else { '│' });
        say(format!("{} {}", style(gutter).dim(), plain(code)));
    }
    let aside = |label: &str, text: &str| say(format!("  {} {}", style(label).dim(), plain(text)));
    if !finding.reason.is_empty() {
        aside("Verifier", &finding.reason);
    }
    finding.ran.iter().for_each(|command| aside("It ran  ", command));
    finding.remedy.iter().for_each(|remedy| aside("Remedy  ", remedy));
}

fn section(title: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        say(format!("\n{}", style(title).bold()));
        lines.iter().for_each(|line| say(format!("  {line}")));
    }
}
