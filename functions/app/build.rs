//! Embeds the built web workspace, for hosts that have no store of static assets.

#[path = "../../scripts/lib/npm.rs"]
mod npm;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let manifest = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let frontend = manifest.join("../../frontend");
    let dist = frontend.join("dist");
    if !dist.join("index.html").exists() {
        npm::prepare("its web workspace", &frontend, &["build"]);
    }
    // Cargo rebuilds every time while a watched path is missing.
    fs::create_dir_all(&dist)?;
    println!("cargo::rerun-if-changed=../../frontend/dist");

    let mut entries = Vec::new();
    collect(&dist, "", &mut entries)?;
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("assets.rs"), format!("&[{}]", entries.join(",")))
}

fn collect(folder: &Path, url: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, url) = (entry.path(), format!("{url}/{}", entry.file_name().display()));
        if path.is_dir() {
            collect(&path, &url, entries)?;
        } else {
            entries.push(format!("({url:?}, include_bytes!({path:?}))"));
        }
    }
    Ok(())
}
