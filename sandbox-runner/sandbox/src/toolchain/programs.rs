//! Finding a program on the user's PATH and showing its installation to the sandbox.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Toolchains, children, is_system};

/// The parts of an installation that hold code. Its top may also be a home folder, or hold
/// credentials as `~/.cargo` does.
const CODE: [&str; 5] = ["bin", "lib", "lib64", "libexec", "include"];
/// What else an installation that is nothing but one may have at its top, and in `share`.
const LABELS: [&str; 6] =
    ["pyvenv.cfg", ".gitignore", "CACHEDIR.TAG", "CHANGELOG.md", "LICENSE", "README.md"];
const MANUALS: [&str; 2] = ["man", "doc"];
const MAX_LINKS: usize = 16;

/// The program `name`. A version manager's shim is run with `ask_path` to print the real one.
pub fn locate(name: &str, ask_path: &[&str]) -> Option<PathBuf> {
    let program = which::which_global(name).ok()?;
    let is_shim = program.parent()?.ends_with("shims")
        || program.canonicalize().ok()?.ends_with("volta-shim");
    if is_shim {
        global_version(&program).or_else(|| ask(&program, ask_path)?.pop())
    } else {
        Some(program)
    }
}

/// What a shim of pyenv or nodenv would run, in the usual case. Asking it takes ten times as long
/// as starting a sandbox.
fn global_version(shim: &Path) -> Option<PathBuf> {
    let root = shim.parent()?.parent()?;
    let manager = root.file_name()?.to_str()?.trim_start_matches('.').to_uppercase();
    let chosen = std::env::var(format!("{manager}_VERSION"));
    let versions = chosen.or_else(|_| fs::read_to_string(root.join("version"))).ok()?;
    let version = versions.split([':', ' ', '\n']).next()?;
    Some(root.join("versions").join(version).join("bin").join(shim.file_name()?))
        .filter(|real| real.is_file())
}

/// The paths that `program` prints. It runs outside any repository, whose files could steer it.
pub fn ask(program: &Path, args: &[&str]) -> Option<Vec<PathBuf>> {
    let output = Command::new(program).args(args).current_dir("/").stdin(Stdio::null()).output();
    let output = output.ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect())
}

impl Toolchains {
    /// Also shows the user's self-contained program `name`, and returns its path.
    pub fn show_own(&mut self, name: &str) -> Option<PathBuf> {
        let mut program = which::which_global(name).ok()?.canonicalize().ok()?;
        if program.extension().is_some_and(|extension| extension == "js") {
            // npm installed a script that starts a binary from another package of its maker's.
            let maker = program
                .ancestors()
                .find(|dir| dir.parent().is_some_and(|it| it.ends_with("node_modules")))?;
            let files =
                ignore::WalkBuilder::new(maker).standard_filters(false).follow_links(true).build();
            let binary =
                files.flatten().find(|file| file.file_name() == name && file.path().is_file());
            program = binary?.path().canonicalize().ok()?;
        }
        // A program that comes as a package has helpers there, which are named after it.
        let is_its = |path: &PathBuf| {
            path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&format!("{name}-")))
        };
        let package = program
            .ancestors()
            .nth(2)
            .filter(|dir| dir.join(format!("{name}-package.json")).is_file());
        let helpers =
            package.into_iter().flat_map(|dir| children(dir).chain(children(&dir.join("bin"))));
        helpers.filter(is_its).for_each(|helper| self.show(helper));
        self.show(&program);
        Some(program)
    }

    /// Puts `program` on PATH for the repository's folder `part`, and shows every installation
    /// that its links pass through. Returns their top folders.
    pub(super) fn add_program(&mut self, part: &Path, program: &Path) -> Vec<PathBuf> {
        if let Some(bin) =
            program.parent().filter(|bin| !super::SYSTEM_PATH.iter().any(|s| *bin == Path::new(s)))
        {
            self.bins.push((part.to_owned(), bin.to_owned()));
        }
        self.show_program(program)
    }

    /// Adds those of these package managers that the user has, if there is a set-up to use them.
    pub(super) fn add_installers(&mut self, names: &[&str]) {
        let names = if self.borrows { &[] } else { names };
        for program in names.iter().flat_map(which::which_global) {
            self.add_program(Path::new(""), &program);
            // One that npm installed is a link to a script inside its package.
            let real = program.canonicalize().unwrap_or(program);
            let is_package =
                |dir: &&Path| dir.parent().is_some_and(|above| above.ends_with("node_modules"));
            if let Some(package) = real.ancestors().find(is_package) {
                self.show(package);
            }
        }
    }

    pub(super) fn show_program(&mut self, program: &Path) -> Vec<PathBuf> {
        self.watched.insert(program.to_owned());
        let follow = |link: &PathBuf| Some(tidy(&link.parent()?.join(fs::read_link(link).ok()?)));
        let mut prefixes = Vec::new();
        for step in std::iter::successors(Some(program.to_owned()), follow).take(MAX_LINKS) {
            match step.parent().filter(|dir| dir.ends_with("bin")).and_then(Path::parent) {
                Some(prefix) => {
                    self.show_installation(prefix);
                    prefixes.push(prefix.to_owned());
                }
                None if is_system(&step) || step.starts_with("/etc") => {}
                None => self.show(step),
            }
        }
        prefixes
    }

    fn show_installation(&mut self, prefix: &Path) {
        if !self.installations.insert(prefix.to_owned()) {
            return;
        }
        let is_environment =
            ["pyvenv.cfg", "conda-meta"].iter().any(|sign| prefix.join(sign).exists());
        let is_among = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let is_code = |part: PathBuf| match part.ends_with("share") {
            true => is_environment || children(&part).all(|inner| is_among(&inner, &MANUALS)),
            false => is_among(&part, &CODE) || is_among(&part, &LABELS),
        };
        // One mount is quicker than five. A link among the parts would lead nowhere in it.
        let is_inside = |part: &Path| {
            fs::read_link(part).ok().is_none_or(|to| is_among(&to, &CODE) && to.iter().count() == 1)
        };
        if !self.root.starts_with(prefix)
            && prefix.read_dir().is_ok()
            && children(prefix).all(|part| is_inside(&part) && is_code(part))
        {
            return self.show(prefix);
        }
        for part in CODE {
            self.show(prefix.join(part));
        }
        if is_environment {
            self.show(prefix.join("pyvenv.cfg"));
            self.show(prefix.join("share"));
        }
    }
}

/// `path` without `..`, and with its links left as they are.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}
