//! Turning a package's `test` script into one that writes reports.
//!
//! `npm test -- FLAGS` would reach only the script's last command, and a failing linter in
//! front would hide every test. So the script is taken apart into its steps.

use std::collections::HashMap;
use std::sync::LazyLock;

use reflex_sandbox::{REPORTS_DIR, Registry};
use regex::Regex;
use serde::Deserialize;

use super::{Suite, filter_after};

pub const EXTENSIONS: [&str; 10] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"];
const NODE_REPORTER: &str = include_str!("node-reporter.mjs");
const NODE_REPORTER_PATH: &str = "/tmp/reflex-reporter.mjs";
/// Scripts may call each other in a circle.
const MAX_CALLS: u32 = 64;

macro_rules! pattern {
    ($name:ident = $pattern:literal) => {
        static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("it is valid"));
    };
}

// Quoted text, or anything else up to the next `&&` or `;`.
pattern!(STEP = r#"(?:"[^"]*"|'[^']*'|>&|[^&;])+"#);
pattern!(
    CALL = r"^(?:npm|pnpm|yarn)(?: +run(?:-script)?)?(?: +(?:-s|--silent))? +([^ ]+)(?: +--(?: |$))?(.*)$"
);
pattern!(RUNNER = r"(?:^|[ /])(vitest|jest|react-scripts test|_?mocha|--test)(?:\.js)?(?: |$)");
pattern!(NODE_REPORTERS = r" --test-reporter(?:-destination)?[ =][^ ]+");
pattern!(LINTER = r"^(?:npx +)?(?:eslint|prettier|standard|xo|biome|oxlint|tsd)(?: |$)");

#[derive(Deserialize)]
struct Package {
    scripts: HashMap<String, String>,
}

pub fn suite(dir: &str, manifest: &str) -> Option<Suite> {
    let steps = steps(manifest, "test")?;
    let last = steps.iter().rposition(|step| RUNNER.is_match(step))?;
    let mut script = format!("printf %s \"$REFLEX_NODE_REPORTER\" >{NODE_REPORTER_PATH}\n");
    for (number, step) in steps[..=last].iter().enumerate() {
        if !LINTER.is_match(step) {
            script += &with_report(step, &format!("{REPORTS_DIR}/{number}"));
            script.push('\n');
        }
    }
    let suite = Suite {
        extensions: &EXTENSIONS,
        registry: Some(Registry::Npm),
        own_command: Some(steps.join("\n")),
        ..Suite::new("npm test", dir, script)
    };
    Some(suite.with_env("REFLEX_NODE_REPORTER", NODE_REPORTER))
}

/// The steps of the script `name`, if the package has it.
pub fn steps(manifest: &str, name: &str) -> Option<Vec<String>> {
    let (package, mut steps): (Package, _) = (serde_json::from_str(manifest).ok()?, Vec::new());
    package.expand(name, "", &mut { MAX_CALLS }, &mut steps);
    Some(steps).filter(|steps| !steps.is_empty())
}

impl Package {
    /// Adds the steps of `npm run <name> -- <args>`.
    fn expand(&self, name: &str, args: &str, calls_left: &mut u32, steps: &mut Vec<String>) {
        let Some(script) = self.scripts.get(name).filter(|_| *calls_left > 0) else { return };
        *calls_left -= 1;
        self.expand(&format!("pre{name}"), "", calls_left, steps);
        for step in STEP.find_iter(&format!("{script} {args}")).map(|step| step.as_str().trim()) {
            match CALL.captures(step).filter(|call| self.scripts.contains_key(&call[1])) {
                Some(call) => self.expand(&call[1], &call[2], calls_left, steps),
                None => steps.push(step.to_owned()),
            }
        }
    }
}

/// `step` with the flags that make its test runner, if it has one, write to `report`.
fn with_report(step: &str, report: &str) -> String {
    let Some(runner) = RUNNER.captures(step).and_then(|found| found.get(1)) else {
        return step.to_owned();
    };
    let flags = match runner.as_str() {
        "--test" => {
            // Node takes what follows the first file name for more file names.
            let (head, tail) = step.split_at(runner.end());
            let [head, tail] = [head, tail].map(|part| NODE_REPORTERS.replace_all(part, ""));
            let filter = filter_after("--test-name-pattern=");
            return format!(
                "{head} {filter} --test-reporter={NODE_REPORTER_PATH} \
                 --test-reporter-destination={report}.node{tail}"
            );
        }
        "vitest" => format!("--reporter=json --outputFile.json={report}.jest"),
        "jest" | "react-scripts test" => format!("--json --outputFile={report}.jest"),
        _ => format!("--no-bail --reporter json --reporter-option output={report}.mocha"),
    };
    let is_mocha = runner.as_str().ends_with("mocha");
    let filter = filter_after(if is_mocha { "--fgrep=" } else { "--testNamePattern=" });
    let (command, pipe) = step.split_at(step.find(" |").unwrap_or(step.len()));
    format!("{command} {flags} {filter}{pipe}")
}
