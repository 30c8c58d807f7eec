//! Node and the checkout's `node_modules` folders.

use std::fs;
use std::path::Path;

use super::{Toolchains, dirs_with, has_extension, programs};
use crate::Result;
use crate::mount::Mount;

/// Folders in `node_modules` that tools write to while they run.
const CACHES: [&str; 3] = [".cache", ".vite", ".vite-temp"];
/// What npm, pnpm and Yarn rewrite at each install.
const INSTALL_RECORDS: [&str; 4] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

pub fn add(found: &mut Toolchains, files: &[&Path]) -> Result<()> {
    let packages = dirs_with(files, &["package.json"]);
    if packages.is_empty() && !has_extension(files, &[".js", ".mjs", ".cjs"]) {
        return Ok(());
    }
    for modules in found.installed(packages.iter().map(|dir| dir.join("node_modules")).collect())? {
        let modules = found.root().join(modules);
        if modules.join("vite").exists() || modules.join("vitest").exists() {
            // Vite compiles its configuration and dependencies into these, and fails if it cannot make them.
            for cache in [".vite-temp", ".vite"] {
                let _ = fs::create_dir(modules.join(cache));
            }
        }
        let caches = CACHES.map(|name| modules.join(name));
        let caches = caches.into_iter().filter(|cache| cache.is_dir() && !cache.is_symlink());
        found.mounts.extend(caches.map(|cache| Mount::layers(Vec::new(), cache)));
        found.watched.extend(INSTALL_RECORDS.map(|name| modules.join(name)));
        found.watched.insert(modules.clone());
        found.show(modules);
    }
    if let Some(node) = programs::locate("node", &["--print", "process.execPath"]) {
        found.add_program(Path::new(""), &node);
    }
    found.add_installers(&["pnpm", "yarn"]);
    Ok(())
}
