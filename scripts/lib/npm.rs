//! For build scripts: `cargo install` has no step before it, so they fetch what the binary embeds.

use std::path::Path;
use std::process::Command;

/// Installs the lockfile of `folder` and runs its `scripts`. Learning and checking need nothing
/// from npm, so a failure only warns that the binary will lack `what`.
pub fn prepare(what: &str, folder: &Path, scripts: &[&str]) {
    let install = vec!["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
    let steps = [install].into_iter().chain(scripts.iter().map(|script| vec!["run", script]));
    for arguments in steps {
        let cause = match Command::new("npm").args(&arguments).current_dir(folder).output() {
            Ok(ran) if ran.status.success() => continue,
            Ok(ran) => String::from_utf8_lossy(&ran.stderr).replace('\n', " "),
            Err(error) => error.to_string(),
        };
        println!(
            "cargo::warning=Reflex will lack {what}, which needs Node 20.19 or later. \
             `npm {}` failed: {cause}",
            arguments[0]
        );
        return;
    }
}
