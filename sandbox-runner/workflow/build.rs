//! Embeds axe-core, unchanged and with its notice.

#[path = "../../scripts/lib/npm.rs"]
mod npm;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const AXE: &str = "node_modules/axe-core/axe.min.js";

fn main() -> io::Result<()> {
    if !Path::new(AXE).exists() {
        npm::prepare("its accessibility checks", Path::new("."), &[]);
    }
    // Cargo rebuilds every time while a watched path is missing.
    fs::create_dir_all("node_modules")?;
    println!("cargo::rerun-if-changed=node_modules");
    let axe = match fs::read(AXE) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("axe.js"), axe)
}
