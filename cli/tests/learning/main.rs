//! `reflex learn` and `reflex snapshot`, as a person uses them.

mod approval;
mod bad_input;
mod history;
mod revising;
mod stages;
#[path = "../support/mod.rs"]
mod support;
mod versions;
mod written_rules;

use support::{Project, Run};

const AGENT: &str = "\
import log


def ship(order):
    print(order.id)
    return order.total
";

const ACCEPTED: &str = "\
import log


def ship(order):
    log.info(order.id)
    return order.total
";

/// The agent's patch is committed, and the correction is in the working tree.
fn corrected() -> Project {
    let project = Project::new();
    project.write("README.md", "A shop\n").commit("Start");
    project.write("shop.py", AGENT).commit("Ship orders");
    project.write("shop.py", ACCEPTED);
    project
}

fn learn(project: &Project, options: &[&str]) -> Run {
    project.reflex(&[&["learn", "--skip-baseline", "--yes"], options].concat())
}

fn rule_ids(project: &Project) -> Vec<String> {
    let files = std::fs::read_dir(project.path(".reflex/rules")).into_iter().flatten();
    let id =
        |file: std::fs::DirEntry| file.path().file_stem().unwrap().to_str().unwrap().to_owned();
    let mut ids: Vec<_> = files.map(|file| id(file.unwrap())).collect();
    ids.sort();
    ids
}

#[track_caller]
fn only_rule(project: &Project) -> String {
    let ids = rule_ids(project);
    assert_eq!(ids.len(), 1, "{ids:?}");
    project.read(&format!(".reflex/rules/{}.yml", ids[0]))
}

/// The lines of `text`, saved as `path`, on which `reflex check` fires.
fn flagged(project: &Project, path: &str, text: &str) -> Vec<u64> {
    let found =
        project.write(path, text).reflex(&["check", path, "--all", "--format", "json"]).json();
    found.as_array().unwrap().iter().map(|found| found["start_line"].as_u64().unwrap()).collect()
}
