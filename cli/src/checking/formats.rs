//! The forms in which `reflex check` prints a report.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reflex_rules::{Checker, Report, Scan, Suppression, Violation};
use reflex_schema::Level;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::diagnostics;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// Diagnostics that quote the code
    #[default]
    Text,
    /// An array of {rule, path, start_line, end_line, message}
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

impl Format {
    pub fn write(
        self,
        out: &mut dyn Write,
        scan: &Scan,
        checker: &Checker,
        report: &Report,
    ) -> Result<()> {
        match self {
            Self::Text => return text(out, scan, checker, report),
            Self::Github => return github(out, checker, report),
            Self::Json => serde_json::Serializer::new(&mut *out)
                .collect_seq(report.violations.iter().map(Row::from))?,
            Self::Sarif => serde_json::to_writer(&mut *out, &sarif(checker, report))?,
        }
        Ok(writeln!(out)?)
    }
}

fn text(out: &mut dyn Write, scan: &Scan, checker: &Checker, report: &Report) -> Result<()> {
    let mut explained = HashSet::new();
    for in_file in report.violations.chunk_by(|a, b| a.path == b.path) {
        let text = scan.text_of(&in_file[0].path).unwrap_or_default();
        for violation in in_file {
            let explain = explained.insert(&violation.rule);
            let color = console::colors_enabled();
            writeln!(out, "{}\n", diagnostics::render(checker, violation, &text, explain, color))?;
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct Row<'a> {
    rule: &'a str,
    path: &'a str,
    start_line: u32,
    end_line: u32,
    message: &'a str,
}

impl<'a> From<&'a Violation> for Row<'a> {
    fn from(violation: &'a Violation) -> Self {
        let Violation { rule, path, start_line, end_line, message, .. } = violation;
        Self { rule, path, start_line: *start_line, end_line: *end_line, message }
    }
}

/// GitHub and SARIF use the same two words.
fn severity(level: Level) -> &'static str {
    match level {
        Level::Block => "error",
        Level::Warn => "warning",
    }
}

fn github(out: &mut dyn Write, checker: &Checker, report: &Report) -> Result<()> {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    for violation in report.violations.iter().chain(&report.suppressed) {
        let Violation { rule, path, start_line, end_line, message, .. } = violation;
        let (place, mut message) = if checker.check_of(violation).is_about_messages() {
            (String::new(), format!("{path}: {message}"))
        } else {
            let file = data(path).replace(':', "%3A").replace(',', "%2C");
            (format!("file={file},line={start_line},endLine={end_line},"), message.clone())
        };
        let mut command = severity(violation.level);
        if let Some(Suppression::Reason(reason)) = &violation.suppression {
            (command, message) = ("notice", format!("Suppressed: {reason}\n\n{message}"));
        }
        for detail in [Some(&checker.rule_of(violation).rationale), violation.output.as_ref()]
            .into_iter()
            .flatten()
        {
            message = format!("{message}\n\n{detail}").trim_end().to_owned();
        }
        writeln!(out, "::{command} {place}title={rule}::{}", data(&message))?;
    }
    Ok(())
}

fn sarif(checker: &Checker, report: &Report) -> Value {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let file = |path: &str| json!({ "uri": utf8_percent_encode(path, ESCAPED).to_string(), "uriBaseId": "%SRCROOT%" });
    let result = |violation: &Violation| {
        // Code scanning refuses a result with no file, so a message's points at its rule.
        let (path, lines, text) = if checker.check_of(violation).is_about_messages() {
            let text = format!("{}: {}", violation.path, violation.message);
            (reflex_rules::memory::rule_path(&violation.rule), [1, 1], text)
        } else {
            (
                violation.path.clone(),
                [violation.start_line, violation.end_line],
                violation.message.clone(),
            )
        };
        let region = json!({ "startLine": lines[0], "endLine": lines[1] });
        let mut result = json!({
            "ruleId": violation.rule,
            "level": severity(violation.level),
            "message": { "text": text },
            "locations": [{ "physicalLocation": { "artifactLocation": file(&path), "region": region } }],
        });
        if let Some(Suppression::Reason(reason)) = &violation.suppression {
            result["suppressions"] = json!([{ "kind": "inSource", "justification": reason }]);
        }
        result
    };
    let rules: BTreeMap<_, _> = checker.rules().iter().rev().map(|rule| (&rule.id, rule)).collect();
    let rules = rules.into_values().filter(|rule| !rule.checks.is_empty()).map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.statement },
            "help": { "text": if rule.rationale.is_empty() { &rule.statement } else { &rule.rationale } },
            "defaultConfiguration": { "level": severity(rule.level) },
        })
    });
    let unread = report.unread.iter().map(|unread| {
        json!({
            "level": "error",
            "message": { "text": format!("Not checked: {}", unread.reason) },
            "locations": [{ "physicalLocation": { "artifactLocation": file(&unread.path) } }],
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "Reflex", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
            "invocations": [{
                "executionSuccessful": report.unread.is_empty() && report.commands.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(unread),
            }],
            "results": Vec::from_iter(report.violations.iter().chain(&report.suppressed).map(result)),
        }],
    })
}
