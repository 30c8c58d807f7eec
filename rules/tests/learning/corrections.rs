//! Runs the cases in `corrections/`. A case starts with `# PATH: what it shows`, and each of its
//! lines with one of these signs:
//!
//! | Sign | The rest of the line |
//! |---|---|
//! | `-`, `+`, space | The correction, as in a diff |
//! | `"` | What the human said |
//! | `=` | The statement of a lesson. With none, nothing may be learned |
//! | `!`, `.` | Other code, on which a violation starts or does not |
//! | `>` | That other code after `--fix` |

use reflex_rules::learn::Learning;

use super::*;

pub struct Case {
    title: &'static str,
    pub path: &'static str,
    lines: Vec<(char, &'static str)>,
}

impl Case {
    pub fn all_in(file: &'static str) -> Vec<Self> {
        let mut cases = Vec::new();
        for line in file.lines().filter(|line| !line.is_empty()) {
            let (sign, rest) = (line.chars().next().unwrap(), line.get(2..).unwrap_or_default());
            match sign {
                '#' => cases.push(Self {
                    title: rest,
                    path: rest.split(':').next().unwrap(),
                    lines: vec![],
                }),
                _ => cases.last_mut().unwrap().lines.push((sign, rest)),
            }
        }
        cases
    }

    pub fn text(&self, signs: &str) -> String {
        let lines = self.lines.iter().filter(|(sign, _)| signs.contains(*sign));
        lines.map(|(_, line)| format!("{line}\n")).collect()
    }

    fn learn(&self, saved: fn(String) -> String) -> Learning {
        let (before, after) = (saved(self.text(" -")), saved(self.text(" +")));
        let words = Some(self.text("\"")).filter(|words| !words.is_empty());
        learn::learn(&[change(self.path, &before, &after)], words.as_deref())
    }

    fn fault(&self) -> Option<String> {
        let learning = self.learn(|text| text);
        let rules: Vec<_> = learning.candidates.iter().map(|own| own.rule.clone()).collect();
        let statements: String = rules.iter().map(|rule| format!("{}\n", rule.statement)).collect();
        let probe = self.text("!.");
        let marks = (1..).zip(self.lines.iter().filter(|(sign, _)| "!.".contains(*sign)));
        let marked: Vec<u32> = marks.filter(|(_, line)| line.0 == '!').map(|(n, _)| n).collect();
        let found = flagged(&rules, self.path, &probe);
        let checker = Checker::new(&rules).unwrap();
        let fixed = checker.fix(self.path, &probe, &checker.check_file(self.path, &probe));
        let fixed = fixed.map_or(probe, |fixed| fixed.text);
        let windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let faults = [
            (statements != self.text("="))
                .then(|| format!("says\n{statements}{:?}", learning.skipped)),
            (found != marked).then(|| format!("flags {found:?}, not {marked:?}")),
            (!self.text(">").is_empty() && fixed != self.text(">"))
                .then(|| format!("fixes to\n{fixed}")),
            (self.learn(windows) != learning).then(|| "differs with CRLF and a BOM".to_owned()),
            rules.iter().find_map(missed_case),
        ];
        let faults: Vec<_> = faults.into_iter().flatten().collect();
        let checks: Vec<_> = rules.iter().map(|rule| &rule.checks).collect();
        let checks = serde_json::to_string(&checks).unwrap();
        (!faults.is_empty()).then(|| format!("# {}\n{}\n{checks}\n", self.title, faults.join("\n")))
    }
}

macro_rules! case_files {
    ($($name:ident),*) => {
        $(#[test]
        fn $name() {
            let cases = Case::all_in(include_str!(concat!("corrections/", stringify!($name), ".txt")));
            let faults: Vec<_> = cases.iter().filter_map(Case::fault).collect();
            assert!(!cases.is_empty() && faults.is_empty(), "\n{}", faults.join("\n"));
        })*
    };
}

case_files!(python, javascript, typescript, go, rust, java, others);
