//! Virtual environments in the checkout, or else the Python on PATH.

use std::fs;
use std::path::Path;

use super::{Toolchains, children, dirs_with, has_extension, programs, user_dir};
use crate::Result;

pub const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];

pub fn add(found: &mut Toolchains, files: &[&Path]) -> Result<()> {
    if !has_extension(files, &[".py", "pyproject.toml", "requirements.txt"]) {
        return Ok(());
    }
    let top = Path::new("");
    let mut projects = dirs_with(files, &MANIFESTS);
    projects.insert(top);
    let candidates = projects.iter().flat_map(|dir| ENVIRONMENTS.map(|name| dir.join(name)));
    let mut top_has_one = false;
    for environment in found.installed(candidates.collect())? {
        let python = found.root().join(&environment).join("bin/python3");
        if python.exists() {
            let project = environment.parent().unwrap_or(top);
            top_has_one |= project == top;
            found.show(found.root().join(&environment));
            // The scripts of a linked environment start the Python at its real path.
            found
                .show_program(&found.root().join(&environment).canonicalize()?.join("bin/python3"));
            add_interpreter(found, project, &python);
        }
    }
    let ask_path = ["-I", "-S", "-c", "import sys; print(sys.executable)"];
    if !top_has_one && let Some(python) = programs::locate("python3", &ask_path) {
        add_interpreter(found, top, &python);
        if found.borrows {
            add_user_packages(found);
        }
    }
    found.add_installers(&["uv"]);
    Ok(())
}

fn add_interpreter(found: &mut Toolchains, project: &Path, python: &Path) {
    for prefix in found.add_program(project, python) {
        watch_packages(found, &prefix);
        // An environment made with `--copies` has no link to its standard library.
        let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap_or_default();
        if let Some(home) = settings.lines().find_map(|line| line.strip_prefix("home = ")) {
            found.show_program(&Path::new(home.trim()).join("python3"));
        }
    }
}

/// What `pip install --user` installed.
fn add_user_packages(found: &mut Toolchains) {
    let Some(base) = user_dir("PYTHONUSERBASE", ".local") else { return };
    for library in children(&base.join("lib")) {
        found.show(library.join("site-packages"));
    }
    watch_packages(found, &base);
    found.set("PYTHONUSERBASE", base);
}

fn watch_packages(found: &mut Toolchains, prefix: &Path) {
    let folders = children(&prefix.join("lib")).filter(|dir| {
        dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
    });
    found
        .watched
        .extend(folders.flat_map(|dir| ["site-packages", "dist-packages"].map(|p| dir.join(p))));
}
