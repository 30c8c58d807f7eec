//! Embeds axe-core, unchanged and with its notice, if npm has installed it here.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Cargo rebuilds every time while a watched path is missing.
    fs::create_dir_all("node_modules")?;
    println!("cargo::rerun-if-changed=node_modules");
    let axe = match fs::read("node_modules/axe-core/axe.min.js") {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("axe.js"), axe)
}
