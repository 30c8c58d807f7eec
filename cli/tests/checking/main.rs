//! `reflex check`, `eval`, `rules` and `stats`, as a person uses them.

mod bad_input;
mod cache;
mod changes;
mod eval;
mod fix;
mod formats;
mod git_hooks;
mod memory;
mod newness;
mod rules;
mod stats;
#[path = "../support/mod.rs"]
mod support;

use support::Project;

const NO_PRINT_FILE: &str = ".reflex/rules/no-print.yml";
const NO_PRINT: &str = "\
version: 1
id: no-print
statement: Log instead of printing.
rationale: Printed text never reaches the log.
checks:
  - kind: forbidden_syntax
    language: python
    rule:
      pattern: print($A)
    fix: log.info($A)
    fix_needs:
      - name: log
        import: from shop import log
examples:
  bad:
    - path: shop/orders.py
      code: print(order)
  good:
    - path: shop/orders.py
      code: log.info(order)
";

impl Project {
    /// A repository whose first commit holds the rule `no-print`.
    fn with_no_print() -> Self {
        let project = Self::new();
        project.write(NO_PRINT_FILE, NO_PRINT).commit("Add a rule");
        project
    }

    /// Writes a rule with one check. `rest` is more lines of its file.
    fn rule(&self, id: &str, check: &str, rest: &str) -> &Self {
        let text =
            format!("version: 1\nid: {id}\nstatement: Obey {id}.\nchecks: [{check}]\n{rest}");
        self.write(&format!(".reflex/rules/{id}.yml"), text)
    }

    /// Asserts that `reflex check` reports just `expected`, each as "rule path:line".
    #[track_caller]
    fn finds(&self, args: &[&str], expected: &[&str]) {
        let run = self.reflex(&[&["check", "--format", "json"], args].concat());
        let describe = |row: &serde_json::Value| {
            let [rule, path] = ["rule", "path"].map(|key| row[key].as_str().unwrap());
            format!("{rule} {path}:{}", row["start_line"])
        };
        let found: Vec<_> = run.json().as_array().unwrap().iter().map(describe).collect();
        assert_eq!(found, expected, "{}", run.stderr);
        run.exits(i32::from(!expected.is_empty()));
    }

    fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.path(path)).unwrap();
        self
    }

    fn link(&self, path: &str, target: impl AsRef<std::path::Path>) -> &Self {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
        self
    }

    fn status(&self) -> String {
        self.git(&["status", "--porcelain", "--untracked-files=all"])
    }
}
